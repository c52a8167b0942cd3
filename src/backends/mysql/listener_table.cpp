#include "backends/mysql/listener_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/mysql/dialect.hpp"

namespace trestle::mysql {

std::string get_listener_table(std::string_view table_prefix) {
  return fmt::format("{}listeners", table_prefix);
}

sql::migrator make_listener_migrator(std::string_view table_prefix) {
  const std::string table = get_listener_table(table_prefix);
  const sql::schema_change create_table{
      fmt::format(
          "CREATE TABLE IF NOT EXISTS {} (channel BIGINT NOT NULL, listener BIGINT NOT NULL, "
          "rings BIGINT, PRIMARY KEY (listener, channel), KEY (channel)) ENGINE=InnoDB",
          table),
      table};
  return {
      get_dialect(), table_prefix, {"listeners:" + table, {{.schema_changes = {create_table}}}}};
}

std::string format_interrupt(listener_id listener) {
  return fmt::format("KILL QUERY IS_USED_LOCK('{}{}')", waiting_lock, listener);
}

std::string format_listener_removal(std::string_view table, const listener_set& listeners) {
  return fmt::format("DELETE FROM {} WHERE listener IN ({})", table, fmt::join(listeners, ","));
}

}  // namespace trestle::mysql
