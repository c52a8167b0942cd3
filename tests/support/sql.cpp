#include "support/sql.hpp"

#include "backends/mysql/database.hpp"
#include "backends/sqlite/database.hpp"
#include "sql/settings.hpp"

namespace trestle::testing {

std::shared_ptr<sql::database> open_sql(std::string_view location) {
  url parsed{location};
  const backends::sql_settings common{parsed};
  if (parsed.scheme == "sqlite") {
    return make_process_bound<sqlite::database>(sqlite::settings{parsed, common.table_prefix});
  }
  return make_process_bound<mysql::database>(mysql::settings{parsed}, runtime::create());
}

std::string query_text(sql::session& session, std::string_view statement, sql::parameters values) {
  std::string text;
  session.query(statement, values, [&](const sql::row& row) {
    text = row.is_null(0) ? "NULL" : row.bytes(0);
    return true;
  });
  return text;
}

std::string query_text(sql::database& database, std::string_view statement,
                       sql::parameters values) {
  std::string text;
  database.read_latest(
      {}, [&](sql::session& session) { text = query_text(session, statement, values); });
  return text;
}

}  // namespace trestle::testing
