#pragma once

#include "trestle/sql_transaction.hpp"

struct st_mysql;  // MYSQL, in MariaDB Connector/C.

namespace trestle {

/// For pushing inside the transaction that the application has open on `connection`, whose current
/// database must be the queue's.
[[nodiscard]] sql_transaction join(st_mysql* connection);

}  // namespace trestle
