#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ports/call_context.hpp"
#include "sql/dialect.hpp"
#include "sql/session.hpp"

namespace trestle::sql {

/// One DDL statement. A server commits it at once, so an interrupted migration repeats it unless
/// the object that it creates exists. A statement that names no `table` must be idempotent.
struct schema_change {
  std::string statement;
  /// The table that it creates, or to which it adds `column` or `index`.
  std::string table = {};
  std::string column = {};
  std::string index = {};
};

/// Takes a table group from the previous version to `version`.
struct migration {
  std::int64_t version = 1;
  std::vector<schema_change> schema_changes = {};
  /// Run after the schema changes and exactly once, in the transaction that stores `version`.
  std::vector<std::string> data_changes = {};
};

/// Tables that are versioned together.
struct table_group {
  /// Its key in the versions table, such as "jobs:trestle_jobs".
  std::string name;
  /// By ascending version; not empty.
  std::vector<migration> migrations;
};

/// Keeps one table group of one database at its latest version, which it stores in the table
/// `<prefix>versions`. Every function that reads that table throws `errc::unsupported` if the
/// stored version is newer. Thread-safe.
class migrator {
 public:
  migrator(const dialect& syntax, std::string_view table_prefix, table_group group);

  /// Applies the pending migrations under a lock. With none pending it only reads, and after one
  /// success it makes no request. Call it outside any transaction. The deadline of `context` bounds
  /// the wait for another process's migration, but not the migration itself.
  void migrate(const ports::call_context& context, database& target);

  /// Like `migrate`, in a write transaction of an embedded database that the caller ends.
  void migrate_in_transaction(session& writer) const;

  /// Whether the tables exist, for a caller that must not write. Throws `errc::unsupported` if they
  /// exist at an older version. After one true result it makes no request.
  [[nodiscard]] bool has_tables(const ports::call_context& context, database& target);

  /// Whether the stored version is the latest.
  [[nodiscard]] bool is_current(session& reader) const;

  /// Every migration as SQL text, for applying by hand.
  [[nodiscard]] std::string get_script() const;

 private:
  [[nodiscard]] std::int64_t get_latest_version() const { return group_.migrations.back().version; }
  /// Zero if none is stored.
  [[nodiscard]] std::int64_t read_version(session& reader) const;
  [[nodiscard]] std::int64_t read_version(const ports::call_context& context, database& target);
  [[nodiscard]] std::string make_version_statement(std::int64_t version) const;
  [[nodiscard]] bool is_applied(session& reader, const schema_change& change) const;
  /// Returns false if another connection holds the migration lock, or the outcome is unknown.
  [[nodiscard]] bool try_migrate(const ports::call_context& context, database& target) const;
  void apply_pending(session& writer) const;

  const dialect& dialect_;
  schema_change versions_table_;
  table_group group_;
  std::atomic<bool> is_current_ = false;
};

}  // namespace trestle::sql
