#include "table/item_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "io/console.hpp"

namespace trestle::cli {
namespace {

std::string format_scalar_value(char tag, json::value content) {
  if (tag == 'S') return content.text();
  return fmt::format("{}{}", tag == 'B' ? "base64:" : "", content.string());
}

}  // namespace

std::string format_item_lines(std::span<const std::string> items, bool is_for_terminal) {
  std::string lines;
  for (const std::string& item : items) {
    (is_for_terminal ? lines += escape_for_terminal(item) : lines += item) += '\n';
  }
  return lines;
}

std::string format_attribute_value(json::value value) {
  const auto [tag, content] = value.first_member();
  if (tag == "NULL") return "null";
  if (tag == "BOOL") return content.text();
  if (tag == "S" || tag == "N" || tag == "B") return format_scalar_value(tag.front(), content);
  std::vector<std::string> parts;
  if (tag == "M") {
    for (const auto [name, member] : content.members()) {
      parts.push_back(fmt::format("{}: {}", name, format_attribute_value(member)));
    }
  } else {
    for (const json::value element : content.elements()) {
      parts.push_back(tag == "L" ? format_attribute_value(element)
                                 : format_scalar_value(tag.front(), element));
    }
  }
  return tag == "L" ? fmt::format("[{}]", fmt::join(parts, ", "))
                    : fmt::format("{{{}}}", fmt::join(parts, ", "));
}

std::string_view get_key_text(json::value item, const key_attribute& attribute) {
  return item[attribute.name].first_member().value.string();
}

}  // namespace trestle::cli
