#include "backends/mysql/external_session.hpp"
#include "sql/jobs/external_transaction.hpp"
#include "trestle/mysql.hpp"

namespace trestle {

sql_transaction join(st_mysql* connection) {
  using joined = sql::jobs::external_transaction<mysql::external_session, st_mysql>;
  return sql_transaction{std::make_unique<joined>(connection)};
}

}  // namespace trestle
