#include "protocol/expressions/value.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "protocol/expressions/number.hpp"
#include "protocol/expressions/refusal.hpp"
#include "trestle/decimal.hpp"

namespace trestle::expressions {
namespace {

constexpr std::array<std::string_view, 10> tags{"S",  "N",  "B",  "BOOL", "NULL",
                                                "SS", "NS", "BS", "L",    "M"};

std::vector<const attribute*> sort_by_name(const value& map) {
  std::vector<const attribute*> sorted;
  sorted.reserve(map.members.size());
  for (const attribute& member : map.members) sorted.push_back(&member);
  std::ranges::sort(sorted, {}, &attribute::name);
  return sorted;
}

bool equal_members(const attribute* left, const attribute* right) {
  return left->name == right->name && is_equal(left->content, right->content);
}

}  // namespace

std::string_view get_tag(kind type) { return tags[static_cast<std::size_t>(type)]; }

std::optional<kind> parse_kind(std::string_view tag) {
  const auto* const found = std::ranges::find(tags, tag);
  if (found == tags.end()) return std::nullopt;
  return static_cast<kind>(found - tags.begin());
}

const value* value::find(std::string_view name) const {
  for (const attribute& member : members) {
    if (member.name == name) return &member.content;
  }
  return nullptr;
}

value* value::find(std::string_view name) {
  return const_cast<value*>(std::as_const(*this).find(name));
}

bool is_equal(const value& left, const value& right) {
  if (left.type != right.type || left.members.size() != right.members.size()) return false;
  if (left.type == kind::map) {
    return std::ranges::equal(sort_by_name(left), sort_by_name(right), equal_members);
  }
  return left.boolean == right.boolean && left.text == right.text &&
         std::ranges::equal(left.elements, right.elements, is_equal);
}

std::weak_ordering compare_values(const value& left, const value& right) {
  if (left.type == kind::number) return decimal{left.text} <=> decimal{right.text};
  return left.text <=> right.text;
}

std::size_t get_value_size(const value& content) {
  constexpr std::size_t container_overhead = 3;
  switch (content.type) {
    case kind::string:
    case kind::binary: return content.text.size();
    case kind::number: return get_number_size(content.text);
    case kind::boolean:
    case kind::null: return 1;
    case kind::map: return container_overhead + content.members.size() + get_item_size(content);
    default: break;
  }
  std::size_t size = content.type == kind::list ? container_overhead + content.elements.size() : 0;
  for (const value& element : content.elements) size += get_value_size(element);
  return size;
}

std::size_t get_item_size(const value& item) {
  std::size_t size = 0;
  for (const auto& [name, content] : item.members) size += name.size() + get_value_size(content);
  return size;
}

void check_level(std::size_t level) {
  if (level <= max_nesting_level) return;
  refuse(
      "Nesting Levels have exceeded supported limits: Attributes in the item have nested levels "
      "beyond supported limit");
}

void check_depth(const value& content, std::size_t level) {
  check_level(level);
  for (const attribute& member : content.members) check_depth(member.content, level + 1);
  if (content.type != kind::list) return;
  for (const value& element : content.elements) check_depth(element, level + 1);
}

}  // namespace trestle::expressions
