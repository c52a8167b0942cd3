#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "sql/session.hpp"

namespace trestle::testing {

/// The `sql::database` of a sqlite: or mysql:// URL, with connections of its own.
[[nodiscard]] std::shared_ptr<sql::database> open_sql(std::string_view location);

/// Executes one statement in a transaction of its own.
inline sql::effect execute_sql(sql::database& database, std::string_view statement,
                               sql::parameters values = {}) {
  return database.write_one({}, statement, values);
}

/// The first column of the last row.
[[nodiscard]] std::string query_text(sql::session& session, std::string_view statement,
                                     sql::parameters values = {});
[[nodiscard]] std::string query_text(sql::database& database, std::string_view statement,
                                     sql::parameters values = {});

}  // namespace trestle::testing
