#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <ranges>

#include "io/console.hpp"
#include "io/report.hpp"
#include "table/commands.hpp"
#include "table/item_text.hpp"
#include "table/table_checks.hpp"

namespace trestle::cli {
namespace {

/// In the native layout, '#' ends each part of a key, and '$' starts a byte in hexadecimal.
std::string decode_native_prefix(std::string_view sort_key) {
  std::string prefix;
  sort_key = sort_key.substr(0, sort_key.find('#'));
  for (std::size_t index = 0; index < sort_key.size(); ++index) {
    const std::string_view digits = sort_key.substr(index + 1, 2);
    unsigned char byte = 0;
    const bool is_escape =
        sort_key[index] == '$' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    prefix += is_escape ? static_cast<char>(byte) : sort_key[index];
    if (is_escape) index += digits.size();
  }
  return prefix;
}

/// The Java layout separates parts with ':' and escapes with '\'. Most other designs use '#'.
std::string decode_other_prefix(std::string_view sort_key) {
  std::string prefix;
  for (std::size_t index = 0;
       index < sort_key.size() && sort_key[index] != ':' && sort_key[index] != '#'; ++index) {
    if (sort_key[index] == '\\' && index + 1 < sort_key.size()) ++index;
    prefix += sort_key[index];
  }
  return prefix;
}

cell make_key_cell(const key_schema& keys) {
  std::vector<row> attributes;
  for (const auto& [name, type] : keys.get_attributes()) {
    attributes.push_back({{"name", name}, {"type", get_type_tag(type)}});
  }
  return {"key", keys.to_string(), format_json_array(attributes)};
}

/// Counts items by entity type, and by the indexes whose keys they have.
class item_statistics {
 public:
  explicit item_statistics(const table_schema& schema)
      : schema_{schema}, index_item_counts_(schema.indexes.size()) {}

  void add_item(json::value item) {
    // Sort keys that are times or ids have no prefix, and would each count as a type.
    constexpr std::size_t max_type_count = 200;
    ++item_count_;
    std::string type_name = get_type_name(item);
    if (types_.size() >= max_type_count && !types_.contains(type_name)) type_name = "(other)";
    type_statistics& type = types_[type_name];
    if (type.item_count++ == 0) {
      for (const key_attribute& attribute : schema_.keys.get_attributes()) {
        const std::string_view text = get_key_text(item, attribute);
        type.sample_key.emplace_back(attribute.name, text);
        type.sample_key_parts.push_back(fmt::format("{}={}", attribute.name, text));
      }
    }
    const auto is_set = [&](const key_attribute& key) { return item.find(key.name).has_value(); };
    for (const auto& [index, count] : std::views::zip(schema_.indexes, index_item_counts_)) {
      if (std::ranges::all_of(index.keys.partition, is_set) &&
          std::ranges::all_of(index.keys.sort, is_set)) {
        ++count;
      }
    }
  }

  [[nodiscard]] std::int64_t get_item_count() const noexcept { return item_count_; }

  [[nodiscard]] std::vector<row> make_type_rows() const {
    std::vector<row> rows;
    rows.reserve(types_.size());
    for (const auto& [name, type] : types_) {
      rows.push_back({{"type", name},
                      {"items", type.item_count},
                      {"sample_key", fmt::to_string(fmt::join(type.sample_key_parts, " ")),
                       format_json_object(type.sample_key)}});
    }
    return rows;
  }

  [[nodiscard]] std::vector<row> make_index_rows() const {
    std::vector<row> rows;
    for (const auto& [index, count] : std::views::zip(schema_.indexes, index_item_counts_)) {
      rows.push_back({{"index", index.name},
                      {"kind", index.is_global ? "global" : "local"},
                      {"items", count},
                      {"projection", get_projection_name(index.projection)},
                      make_key_cell(index.keys)});
    }
    return rows;
  }

 private:
  struct type_statistics {
    std::int64_t item_count = 0;
    row sample_key;
    std::vector<std::string> sample_key_parts;
  };

  [[nodiscard]] std::string get_type_name(json::value item) const {
    const auto& sort = schema_.keys.sort;
    if (sort.empty() || sort.front().type != scalar_type::string) return "(any)";
    const std::string_view sort_key = get_key_text(item, sort.front());
    return sort_key.ends_with('#') ? decode_native_prefix(sort_key) : decode_other_prefix(sort_key);
  }

  const table_schema& schema_;
  std::map<std::string, type_statistics> types_;
  std::vector<std::int64_t> index_item_counts_;
  std::int64_t item_count_ = 0;
};

/// Returns false if the table has more than `limit` items.
bool count_table_items(const untyped_table& table, const table_description& description,
                       std::int64_t limit, item_statistics& statistics) {
  bool is_complete = true;
  progress_meter meter{"item"};
  table.scan(
      [&](std::span<const std::string> items) {
        for (const std::string& item : items) {
          if (statistics.get_item_count() == limit) return is_complete = false;
          statistics.add_item(json::document{item}.root());
        }
        meter.update_with_total(statistics.get_item_count(), description.item_count);
        return true;
      },
      {.attributes = description.schema.get_key_attributes() |
                     std::views::transform(&key_attribute::name) | std::ranges::to<std::vector>()});
  return is_complete;
}

std::string format_billing_mode(const table_schema& schema) {
  if (schema.is_on_demand()) return "on demand";
  return fmt::format("{} read and {} write units", schema.provisioned.read_units,
                     schema.provisioned.write_units);
}

}  // namespace

exit_code print_table_names(const global_options& options, const table_arguments& /*arguments*/) {
  const std::vector<std::string> names = list_tables(options.open_existing_database());
  for (const std::string& name : names) print_summary(options, name, {{"table", name}});
  if (names.empty()) print_hint("there is no table");
  return exit_code::success;
}

exit_code describe_table(const global_options& options, const table_arguments& arguments) {
  const untyped_table table{options.open_existing_database(), arguments.name};
  const table_description description = describe_existing_table(table);
  item_statistics statistics{description.schema};
  const bool is_complete =
      description.is_usable() && count_table_items(table, description, arguments.limit, statistics);
  row summary{{"table", arguments.name},
              {"status", description.status},
              make_key_cell(description.schema.keys),
              {"billing", format_billing_mode(description.schema)},
              {"ttl_attribute", description.schema.ttl_attribute},
              {"items", statistics.get_item_count()},
              {"complete", is_complete ? "" : "no: not every item was counted",
               is_complete ? "true" : "false"}};
  const auto index_rows = statistics.make_index_rows();
  const auto type_rows = statistics.make_type_rows();
  if (options.json) {
    summary.emplace_back("indexes", "", format_json_array(index_rows));
    summary.emplace_back("types", "", format_json_array(type_rows));
  }
  print_row(options, summary);
  for (const auto* rows : {&index_rows, &type_rows}) {
    if (!options.json && !rows->empty()) print_output('\n' + format_table(*rows));
  }
  return exit_code::success;
}

}  // namespace trestle::cli
