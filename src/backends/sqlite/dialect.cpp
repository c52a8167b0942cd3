#include "backends/sqlite/dialect.hpp"

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "sql/conditions.hpp"
#include "sql/row_statements.hpp"

namespace trestle::sqlite {
namespace {

sql::row_statements make_row_statements(std::string_view prefix) {
  const auto expand = [&](std::string_view text) {
    return fmt::format(fmt::runtime(text), prefix);
  };
  const std::string select_definition = expand("SELECT definition FROM `{0}tables` WHERE name = ?");
  const std::string scan_items =
      expand("SELECT k, size, item, k FROM `{0}items` WHERE k >= ? AND k < ? ORDER BY k");
  const std::string scan_entries = expand(
      "SELECT i.k, i.size, i.item, e.k FROM `{0}entries` e CROSS JOIN `{0}items` i "
      "ON i.id = e.item WHERE e.k >= ? AND e.k < ? ORDER BY e.k");
  const sql::migration version_1{
      .schema_changes = {
          {expand("CREATE TABLE IF NOT EXISTS `{0}tables` (name BLOB PRIMARY KEY, "
                  "definition BLOB NOT NULL) WITHOUT ROWID"),
           expand("{0}tables")},
          // Items have a rowid: without one, SQLite reads a whole large row to compare its key.
          {expand("CREATE TABLE IF NOT EXISTS `{0}items` (id INTEGER PRIMARY KEY, "
                  "k BLOB NOT NULL UNIQUE, size INTEGER NOT NULL, item BLOB NOT NULL)"),
           expand("{0}items")},
          {expand("CREATE TABLE IF NOT EXISTS `{0}entries` (k BLOB PRIMARY KEY, "
                  "item INTEGER NOT NULL) WITHOUT ROWID"),
           expand("{0}entries")}}};
  return {
      .migrations = {version_1},
      .select_definition = {select_definition, select_definition, select_definition},
      .insert_definition =
          expand("INSERT OR IGNORE INTO `{0}tables` (name, definition) VALUES (?, ?)"),
      .update_definition = expand("UPDATE `{0}tables` SET definition = ? WHERE name = ?"),
      .delete_definition = expand("DELETE FROM `{0}tables` WHERE name = ?"),
      .select_table_names =
          expand("SELECT name FROM `{0}tables` WHERE name > ? ORDER BY name LIMIT ?"),
      .select_items = {expand("SELECT k, size, item FROM `{0}items` WHERE k IN ("), "?", ")"},
      .upsert_items = {expand("INSERT INTO `{0}items` (k, size, item) VALUES "), "(?, ?, ?)",
                       " ON CONFLICT (k) DO UPDATE SET size = excluded.size, item = excluded.item"},
      .delete_items = {expand("DELETE FROM `{0}items` WHERE k IN ("), "?", ")"},
      .insert_entries = {expand("INSERT INTO `{0}entries` (k, item) VALUES "),
                         expand("(?, (SELECT id FROM `{0}items` WHERE k = ?))"),
                         " ON CONFLICT (k) DO NOTHING"},
      .delete_entries = {expand("DELETE FROM `{0}entries` WHERE k IN ("), "?", ")"},
      .scan_range = {{{scan_items, scan_items + " DESC"}, {scan_entries, scan_entries + " DESC"}}},
      .count_range = {expand("SELECT count(*), max(k) FROM (SELECT k FROM `{0}items` "
                             "WHERE k >= ? AND k < ? ORDER BY k LIMIT ?)"),
                      expand("SELECT count(*), max(k) FROM (SELECT k FROM `{0}entries` "
                             "WHERE k >= ? AND k < ? ORDER BY k LIMIT ?)")},
      .delete_range = {expand("DELETE FROM `{0}items` WHERE k >= ? AND k < ?"),
                       expand("DELETE FROM `{0}entries` WHERE k >= ? AND k < ?")}};
}

sql::waiter_statements make_waiter_statements(std::string_view table) {
  const sql::migration version_1{
      .schema_changes = {
          {fmt::format("CREATE TABLE IF NOT EXISTS {} (name BLOB NOT NULL, "
                       "id INTEGER PRIMARY KEY AUTOINCREMENT, owner BIGINT NOT NULL, "
                       "pulse BIGINT NOT NULL DEFAULT 0, state TINYINT NOT NULL DEFAULT 0)",
                       table),
           std::string{table}},
          {fmt::format("CREATE INDEX IF NOT EXISTS {0}_by_name ON {0} (name)", table)}}};
  return {.migrations = {version_1},
          .update_oldest =
              fmt::format("UPDATE {0} SET state = ? WHERE id IN (SELECT id FROM {0} "
                          "WHERE name = ? AND state >= ? AND state < ? ORDER BY id LIMIT ?)",
                          table)};
}

constexpr sql::dialect sqlite_dialect{
    .greatest_function = "MAX",
    .insert_ignore_prefix = "INSERT OR IGNORE INTO ",
    .create_versions_table =
        "CREATE TABLE IF NOT EXISTS {table} (name BLOB NOT NULL PRIMARY KEY, "
        "version BIGINT NOT NULL) WITHOUT ROWID",
    .store_version =
        "INSERT INTO {table} (name, version) VALUES (X'{hex_name}', {version}) "
        "ON CONFLICT DO UPDATE SET version = MAX(version, {version})",
    .find_table = "SELECT 1 FROM pragma_table_info('{table}')",
    .find_column = "SELECT 1 FROM pragma_table_info('{table}') WHERE name = '{name}'",
    .find_index = "SELECT 1 FROM pragma_index_list('{table}') WHERE name = '{name}'",
    .make_row_statements = make_row_statements,
    .make_waiter_statements = make_waiter_statements};

}  // namespace

const sql::dialect& get_dialect() noexcept { return sqlite_dialect; }

}  // namespace trestle::sqlite
