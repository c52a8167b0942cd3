#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ports/row_store.hpp"
#include "sql/migrations.hpp"
#include "sql/row_statements.hpp"
#include "sql/session.hpp"
#include "sql/storage.hpp"

namespace trestle::sql {

/// The SQL tables that hold the records of one database. Construction makes no request.
struct row_tables {
  explicit row_tables(sql::storage source);

  const sql::storage storage;
  const row_statements statements;
  sql::migrator migrator;
};

/// The row store over one session.
///
/// READ COMMITTED cannot lock a gap, so on a server an absent item is locked by inserting a
/// placeholder row. Call `delete_placeholders` before the commit, so that no one else sees one.
class rows final : public ports::row_store {
 public:
  rows(session& connection, const row_tables& tables)
      : session_{connection}, storage_{tables.storage}, statements_{tables.statements} {}

  std::chrono::system_clock::time_point get_time() override;
  std::optional<std::string> get_definition(std::string_view table, ports::lock_mode lock) override;
  bool add_definition(std::string_view table, std::string_view text) override;
  void replace_definition(std::string_view table, std::string_view text) override;
  void erase_definition(std::string_view table) override;
  std::vector<std::string> list_table_names(std::string_view after, std::size_t limit) override;
  void get_items(std::span<const std::string_view> keys, visitor visit) override;
  void lock_items(std::span<const std::string_view> keys, visitor visit) override;
  void scan_items(const ports::row_range& range, bool descending, std::size_t expected_count,
                  detail::function_ref<bool(const ports::item_row&)> visit) override;
  ports::range_summary count_rows(const ports::row_range& range, std::size_t limit) override;
  void apply_changes(const ports::row_changes& changes) override;
  void erase_range(const ports::row_range& range) override;

  /// Deletes the placeholder rows in which no item was stored.
  void delete_placeholders();

 private:
  /// Calls `send` with `statement` for each batch of `values`, which has `column_count` parameters
  /// for each row.
  void for_each_batch(const batch_statement& statement, parameters values, std::size_t column_count,
                      detail::function_ref<void(std::string_view, parameters)> send) const;
  void write_rows(const batch_statement& statement, const std::vector<parameter>& values,
                  std::size_t column_count = 1);

  session& session_;
  const storage& storage_;
  const row_statements& statements_;
  std::vector<std::string> placeholder_keys_;
};

}  // namespace trestle::sql
