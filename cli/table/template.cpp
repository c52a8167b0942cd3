#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/console.hpp"
#include "json/document.hpp"
#include "table/commands.hpp"
#include "table/table_checks.hpp"

namespace trestle::cli {
namespace {

/// Puts each member or element on its own line, unless the whole value fits on one.
std::string indent_json(json::value value, std::size_t depth) {
  constexpr std::size_t max_inline_size = 72;
  const std::string text = value.text();
  const bool is_object = value.type() == json::value::kind::object;
  if (text.size() <= max_inline_size || (!is_object && value.type() != json::value::kind::array)) {
    return escape_for_terminal(text);
  }
  const std::string line_start = '\n' + std::string(2 * depth, ' ');
  std::vector<std::string> lines;
  if (is_object) {
    for (const auto [name, member] : value.members()) {
      lines.push_back(
          fmt::format(R"({}  "{}": {})", line_start, name, indent_json(member, depth + 1)));
    }
  } else {
    for (const json::value element : value.elements()) {
      lines.push_back(fmt::format("{}  {}", line_start, indent_json(element, depth + 1)));
    }
  }
  return fmt::format("{}{}{}{}", text.front(), fmt::join(lines, ","), line_start, text.back());
}

}  // namespace

exit_code print_template(const global_options& options, const table_arguments& arguments) {
  const untyped_table table{options.open_existing_database(), arguments.name};
  table_schema schema = describe_existing_table(table).schema;
  if (arguments.without_settings) schema = schema.strip_settings();
  std::string text;
  try {
    text = schema.to_cloudformation(arguments.name);
  } catch (const error& cause) {
    rethrow_with_settings_hint(cause, schema);
  }
  print_output(
      (options.json ? escape_for_terminal(text) : indent_json(json::document{text}.root(), 0)) +
      '\n');
  return exit_code::success;
}

}  // namespace trestle::cli
