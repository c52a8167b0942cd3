#pragma once

#include "trestle/sql_transaction.hpp"

struct sqlite3;

namespace trestle {

/// For pushing inside the transaction that the application has open on `connection`, whose main
/// database must be the queue's file.
[[nodiscard]] sql_transaction join(sqlite3* connection);

}  // namespace trestle
