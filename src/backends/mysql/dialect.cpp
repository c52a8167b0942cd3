#include "backends/mysql/dialect.hpp"

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "ports/row_store.hpp"
#include "sql/conditions.hpp"
#include "sql/row_statements.hpp"

namespace trestle::mysql {
namespace {

sql::row_statements make_row_statements(std::string_view prefix) {
  const auto expand = [&](std::string_view text) {
    return fmt::format(fmt::runtime(text), prefix, ports::max_item_key_size,
                       ports::max_entry_key_size);
  };
  const std::string select_definition = expand("SELECT definition FROM `{0}tables` WHERE name = ?");
  const std::string scan_items =
      expand("SELECT k, size, item, k FROM `{0}items` WHERE k >= ? AND k < ? ORDER BY k");
  const std::string scan_entries = expand(
      "SELECT i.k, i.size, i.item, e.k FROM `{0}entries` e FORCE INDEX (PRIMARY) JOIN `{0}items` i "
      "ON i.k = e.item WHERE e.k >= ? AND e.k < ? ORDER BY e.k");
  // Without the hint and a condition outside the primary key, the optimizer may scan a small table,
  // and wait for rows that other transactions have locked.
  const std::string delete_items =
      expand("DELETE t FROM `{0}items` t FORCE INDEX (PRIMARY) WHERE size >= 0");
  const std::string delete_entries =
      expand("DELETE t FROM `{0}entries` t FORCE INDEX (PRIMARY) WHERE item >= ''");
  const sql::migration version_1{
      .schema_changes = {
          {expand("CREATE TABLE IF NOT EXISTS `{0}tables` (name VARBINARY(255) PRIMARY KEY, "
                  "definition MEDIUMBLOB NOT NULL) ENGINE=InnoDB ROW_FORMAT=DYNAMIC"),
           expand("{0}tables")},
          {expand("CREATE TABLE IF NOT EXISTS `{0}items` (k VARBINARY({1}) PRIMARY KEY, "
                  "size INT NOT NULL, item MEDIUMBLOB NOT NULL) ENGINE=InnoDB ROW_FORMAT=DYNAMIC"),
           expand("{0}items")},
          {expand("CREATE TABLE IF NOT EXISTS `{0}entries` (k VARBINARY({2}) PRIMARY KEY, "
                  "item VARBINARY({1}) NOT NULL) ENGINE=InnoDB ROW_FORMAT=DYNAMIC"),
           expand("{0}entries")}}};
  return {.migrations = {version_1},
          .select_definition = {select_definition, select_definition + " LOCK IN SHARE MODE",
                                select_definition + " FOR UPDATE"},
          .insert_definition =
              expand("INSERT IGNORE INTO `{0}tables` (name, definition) VALUES (?, ?)"),
          .update_definition = expand("UPDATE `{0}tables` SET definition = ? WHERE name = ?"),
          .delete_definition = expand("DELETE FROM `{0}tables` WHERE name = ?"),
          .select_table_names =
              expand("SELECT name FROM `{0}tables` WHERE name > ? ORDER BY name LIMIT ?"),
          .select_items = {expand("SELECT k, size, item FROM `{0}items` WHERE k IN ("), "?", ")"},
          .lock_items = {expand("INSERT INTO `{0}items` (k, size, item) VALUES "), "(?, 0, '')",
                         " ON DUPLICATE KEY UPDATE size = size"},
          .upsert_items = {expand("INSERT INTO `{0}items` (k, size, item) VALUES "), "(?, ?, ?)",
                           " ON DUPLICATE KEY UPDATE size = VALUES(size), item = VALUES(item)"},
          .delete_items = {delete_items + " AND k IN (", "?", ")"},
          .insert_entries = {expand("INSERT INTO `{0}entries` (k, item) VALUES "), "(?, ?)",
                             " ON DUPLICATE KEY UPDATE item = item"},
          .delete_entries = {delete_entries + " AND k IN (", "?", ")"},
          .scan_range = {{{scan_items + " LIMIT ?", scan_items + " DESC LIMIT ?"},
                          {scan_entries + " LIMIT ?", scan_entries + " DESC LIMIT ?"}}},
          .count_range = {expand("SELECT count(*), max(k) FROM (SELECT k FROM `{0}items` "
                                 "WHERE k >= ? AND k < ? ORDER BY k LIMIT ?) r"),
                          expand("SELECT count(*), max(k) FROM (SELECT k FROM `{0}entries` "
                                 "WHERE k >= ? AND k < ? ORDER BY k LIMIT ?) r")},
          .delete_range = {delete_items + " AND k >= ? AND k < ?",
                           delete_entries + " AND k >= ? AND k < ?"}};
}

sql::waiter_statements make_waiter_statements(std::string_view table) {
  const sql::migration version_1{
      .schema_changes = {
          {fmt::format("CREATE TABLE IF NOT EXISTS {} (name VARBINARY(255) NOT NULL, "
                       "id BIGINT NOT NULL AUTO_INCREMENT, owner BIGINT NOT NULL, "
                       "pulse BIGINT NOT NULL DEFAULT 0, state TINYINT NOT NULL DEFAULT 0, "
                       "PRIMARY KEY (name, id), KEY (id)) ENGINE=InnoDB",
                       table),
           std::string{table}}}};
  return {.migrations = {version_1},
          .update_oldest =
              fmt::format("UPDATE {} FORCE INDEX (PRIMARY) SET state = ? "
                          "WHERE name = ? AND state >= ? AND state < ? ORDER BY id LIMIT ?",
                          table)};
}

constexpr sql::dialect mysql_dialect{
    .is_server = true,
    // Unlike UNIX_TIMESTAMP, this depends on no time zone and does not end in 2038.
    .current_time = "TIMESTAMPDIFF(MICROSECOND, DATE '1970-01-01', UTC_TIMESTAMP(6))",
    .greatest_function = "GREATEST",
    .shared_lock = " LOCK IN SHARE MODE",
    .exclusive_lock = " FOR UPDATE",
    .exclusive_lock_or_skip = " FOR UPDATE SKIP LOCKED",
    .insert_ignore_prefix = "INSERT IGNORE INTO ",
    .create_versions_table =
        "CREATE TABLE IF NOT EXISTS {table} (name VARBINARY(512) NOT NULL PRIMARY KEY, "
        "version BIGINT NOT NULL) ENGINE=InnoDB",
    .store_version =
        "INSERT INTO {table} (name, version) VALUES (X'{hex_name}', {version}) "
        "ON DUPLICATE KEY UPDATE version = GREATEST(version, {version})",
    .find_table =
        "SELECT 1 FROM information_schema.tables "
        "WHERE table_schema = DATABASE() AND table_name = _utf8mb4'{table}'",
    .find_column =
        "SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() "
        "AND table_name = _utf8mb4'{table}' AND column_name = _utf8mb4'{name}'",
    .find_index =
        "SELECT 1 FROM information_schema.statistics WHERE table_schema = DATABASE() "
        "AND table_name = _utf8mb4'{table}' AND index_name = _utf8mb4'{name}'",
    // Lock names are server-wide and at most 64 characters long, hence the checksums.
    .try_lock_migrations =
        "SELECT GET_LOCK(CONCAT('trestle-migration-', CRC32(DATABASE()), '-', CRC32('{name}')), 0)",
    .unlock_migrations =
        "DO RELEASE_LOCK(CONCAT('trestle-migration-', CRC32(DATABASE()), '-', CRC32('{name}')))",
    .make_row_statements = make_row_statements,
    .make_waiter_statements = make_waiter_statements};

}  // namespace

const sql::dialect& get_dialect() noexcept { return mysql_dialect; }

}  // namespace trestle::mysql
