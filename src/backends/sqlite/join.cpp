#include "backends/sqlite/checkpoint.hpp"
#include "backends/sqlite/external_session.hpp"
#include "sql/jobs/external_transaction.hpp"
#include "trestle/sqlite.hpp"

namespace trestle {

sql_transaction join(sqlite3* connection) {
  if (connection != nullptr) sqlite::guard_automatic_checkpoint(connection);
  using joined = sql::jobs::external_transaction<sqlite::external_session, sqlite3>;
  return sql_transaction{std::make_unique<joined>(connection)};
}

}  // namespace trestle
