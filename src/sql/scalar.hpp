#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "sql/session.hpp"

namespace trestle::sql {

/// The integer in `column`; absent if it is NULL.
[[nodiscard]] inline std::optional<std::int64_t> get_optional_integer(const row& result,
                                                                      int column) {
  return result.is_null(column) ? std::nullopt : std::optional{result.integer(column)};
}

/// The first column of the first row of `statement`; absent if there is no row, or it is NULL.
[[nodiscard]] inline std::optional<std::int64_t> query_integer(session& reader,
                                                               std::string_view statement,
                                                               parameters values = {}) {
  std::optional<std::int64_t> value;
  reader.query(statement, values, [&](const row& result) {
    value = get_optional_integer(result, 0);
    return false;
  });
  return value;
}

}  // namespace trestle::sql
