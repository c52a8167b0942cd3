#pragma once

#include <string_view>

namespace trestle::sql {

struct row_statements;
struct waiter_statements;

/// The SQL syntax of one backend, which defines one instance. A member with `{names}` is a format
/// string. The statements of queues are in the backend's `jobs::job_driver`.
struct dialect {
  /// Whether statements cost a round trip, and transactions run concurrently under row locks.
  /// Otherwise the database is embedded, and has one writer at a time.
  bool is_server = false;

  /// The database's time in microseconds since 1970. Empty if it has no clock of its own.
  std::string_view current_time = {};
  /// The function that returns the greater of two values.
  std::string_view greatest_function = {};

  // Clauses that end a SELECT, each with a leading space. Empty without row locks.
  std::string_view shared_lock = {};
  std::string_view exclusive_lock = {};
  std::string_view exclusive_lock_or_skip = {};

  // Enclose "table (columns) VALUES rows" in an INSERT that skips rows whose key exists.
  std::string_view insert_ignore_prefix = {};
  std::string_view insert_ignore_suffix = {};

  /// Creates the versions `{table}` unless it exists.
  std::string_view create_versions_table = {};
  /// Raises the row of `{table}` whose name is `{hex_name}` to `{version}`, or inserts it.
  std::string_view store_version = {};
  // Each returns a row if the `{table}`, or its column or index `{name}`, exists.
  std::string_view find_table = {};
  std::string_view find_column = {};
  std::string_view find_index = {};
  /// Returns 1 if it acquired the connection-level lock `{name}` of this schema, without waiting.
  /// Empty if a write transaction already excludes other migrations.
  std::string_view try_lock_migrations = {};
  std::string_view unlock_migrations = {};

  row_statements (*make_row_statements)(std::string_view table_prefix) = nullptr;
  waiter_statements (*make_waiter_statements)(std::string_view table) = nullptr;
};

}  // namespace trestle::sql
