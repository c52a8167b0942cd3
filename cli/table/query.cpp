#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "core/fail.hpp"
#include "io/console.hpp"
#include "io/report.hpp"
#include "table/commands.hpp"
#include "table/item_text.hpp"
#include "table/table_checks.hpp"

namespace trestle::cli {
namespace {

/// Finds --index by its name, or by what follows the table's name, such as "gsi1". Returns null for
/// the primary key.
const index_schema* find_requested_index(const table_schema& schema,
                                         const table_arguments& arguments) {
  if (arguments.index.empty()) return nullptr;
  for (const std::string& name : {arguments.index, arguments.name + arguments.index}) {
    if (const index_schema* const found = schema.find_index(name)) return found;
  }
  reject_input("the table has no index {}; it has{}{}", quote_excerpt(arguments.index),
               schema.indexes.empty() ? " none" : ": ",
               fmt::join(schema.indexes | std::views::transform(&index_schema::name), " "));
}

/// A cell for each of `key_columns`, and one for the other attributes, with `all_keys` last.
row make_item_row(json::value item, const std::vector<key_attribute>& key_columns,
                  const std::vector<key_attribute>& all_keys) {
  row cells;
  for (const key_attribute& key : key_columns)
    cells.emplace_back(key.name, get_key_text(item, key));
  std::string fields;
  std::string other_keys;
  for (const auto [name, value] : item.members()) {
    if (std::ranges::contains(key_columns, name, &key_attribute::name)) continue;
    (std::ranges::contains(all_keys, name, &key_attribute::name) ? other_keys : fields) +=
        fmt::format(" {}={}", name, format_attribute_value(value));
  }
  cells.emplace_back("attributes", (fields + other_keys).erase(0, 1));
  return cells;
}

}  // namespace

exit_code query_table(const global_options& options, const table_arguments& arguments) {
  const untyped_table table{
      options.open_existing_database(), arguments.name,
      options.json ? item_format::dynamodb_export : item_format::dynamodb_json};
  const table_schema schema = describe_existing_table(table).schema;
  const index_schema* const index = find_requested_index(schema, arguments);
  const auto key_columns = (index != nullptr ? index->keys : schema.keys).get_attributes();
  const auto all_keys = schema.get_key_attributes();
  const item_query selection{.index = index != nullptr ? index->name : "",
                             .partition = arguments.partition,
                             .prefix = arguments.prefix,
                             .from = arguments.from,
                             .to = arguments.to,
                             .descending = arguments.descending,
                             .limit = static_cast<std::size_t>(arguments.limit)};
  bool has_match = false;
  table.query(selection, [&](std::span<const std::string> items) {
    has_match = has_match || !items.empty();
    if (options.json) {
      print_output(format_item_lines(items, is_stdout_terminal()));
      return true;
    }
    std::vector<row> rows;
    for (const std::string& item : items) {
      rows.push_back(make_item_row(json::document{item}.root(), key_columns, all_keys));
    }
    print_output(format_table(rows));
    return true;
  });
  if (!has_match && !arguments.partition.empty() && !options.json) {
    print_message(
        "no item matches; give keys as they are stored, which `trestle table describe` shows");
  } else if (!has_match) {
    print_hint("no item matches");
  }
  return make_exit_code(has_match);
}

}  // namespace trestle::cli
