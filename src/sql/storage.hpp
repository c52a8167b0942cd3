#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "runtime/runtime.hpp"
#include "sql/dialect.hpp"
#include "sql/session.hpp"

namespace trestle::sql {

/// What every store on one SQL database is built from.
struct storage {
  std::shared_ptr<sql::database> database;
  const sql::dialect& dialect;
  std::shared_ptr<trestle::runtime> runtime;
  /// Starts the name of each of trestle's SQL tables. Holds only letters, digits and underscores.
  std::string table_prefix = "trestle_";

  /// The time of a database that has no clock of its own, in microseconds since 1970: that of
  /// `runtime`. Absent for a server.
  [[nodiscard]] std::optional<std::int64_t> get_local_time() const noexcept;

  /// The database's time in microseconds since 1970. On a server this runs one query.
  [[nodiscard]] std::int64_t read_time(session& reader) const;
};

}  // namespace trestle::sql
