#include "protocol/expressions/value_json.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/fail.hpp"
#include "json/text.hpp"
#include "protocol/expressions/item_size.hpp"
#include "protocol/expressions/number.hpp"
#include "protocol/expressions/refusal.hpp"

namespace trestle::expressions {
namespace {

void read_into(value& target, json::value source, std::size_t level);

std::string read_scalar(kind type, json::value source) {
  const std::string_view text = source.string();
  if (type == kind::string) return std::string{text};
  if (type == kind::number) return normalise_number(text);
  auto bytes = json::from_base64(text);
  if (!bytes) fail(errc::invalid_data, "{} is not Base64", quote_excerpt(text));
  return std::move(*bytes);
}

[[noreturn]] void refuse_duplicates(kind type, json::value source) {
  if (type == kind::number) refuse("Input collection contains duplicates");
  std::string listed;
  for (const json::value element : source.elements()) {
    append_list_entry(listed, element.string());
  }
  refuse_parameter("Input collection [{}]{} contains duplicates.", listed,
                   type == kind::binary ? "of type BS" : "");
}

std::vector<value> read_set(kind type, json::value source) {
  std::vector<value> elements;
  for (const json::value element : source.elements()) {
    if (elements.size() > max_item_size) refuse("Item size has exceeded the maximum allowed size");
    elements.push_back({.type = type, .text = read_scalar(type, element)});
  }
  if (elements.empty()) {
    if (type == kind::binary) refuse_parameter("Binary sets should not be empty");
    refuse_parameter("An {} set  may not be empty", type == kind::string ? "string" : "number");
  }
  if (!std::ranges::is_sorted(elements, is_less)) std::ranges::sort(elements, is_less);
  if (std::ranges::adjacent_find(elements, is_equal) != elements.end()) {
    refuse_duplicates(type, source);
  }
  return elements;
}

void check_name(std::string_view name) {
  if (name.empty()) refuse_parameter("Empty attribute name");
  if (name.size() > max_name_size) {
    refuse_parameter("Attribute name is too large, must be less than {} bytes", max_name_size + 1);
  }
}

/// If a name appears twice, the later member replaces the earlier.
void read_members(value& map, json::value source, std::size_t level) {
  constexpr std::size_t max_linear_search_size = 32;
  const auto members = source.members();
  const std::size_t count = source.size();
  map.members.reserve(count);
  std::unordered_map<std::string_view, std::size_t> indexes;
  for (const auto [name, content] : members) {
    check_name(name);
    value* target = nullptr;
    if (count <= max_linear_search_size) {
      target = map.find(name);
    } else if (const auto [at, added] = indexes.try_emplace(name, map.members.size()); !added) {
      target = &map.members[at->second].content;
    }
    if (target == nullptr) {
      target = &map.members.emplace_back(attribute{std::string{name}, {}}).content;
    } else {
      *target = {};
    }
    read_into(*target, content, level);
  }
}

std::pair<kind, json::value> find_typed_content(json::value source) {
  std::optional<std::pair<kind, json::value>> found;
  if (source.type() != json::value::kind::null) {
    for (const auto [tag, content] : source.members()) {
      const auto type = parse_kind(tag);
      if (!type || content.type() == json::value::kind::null) continue;
      if (found) refuse_multiple_types();
      found.emplace(*type, content);
    }
  }
  if (!found) {
    refuse("Supplied AttributeValue is empty, must contain exactly one of the supported datatypes");
  }
  return *found;
}

void read_into(value& target, json::value source, std::size_t level) {
  check_level(level);
  const auto [type, content] = find_typed_content(source);
  target.type = type;
  switch (type) {
    case kind::boolean: target.boolean = content.boolean(); break;
    case kind::null:
      if (!content.boolean()) {
        refuse_parameter("Null attribute value types must have the value of true");
      }
      break;
    case kind::string_set: target.elements = read_set(kind::string, content); break;
    case kind::number_set: target.elements = read_set(kind::number, content); break;
    case kind::binary_set: target.elements = read_set(kind::binary, content); break;
    case kind::list:
      for (const json::value element : content.elements()) {
        read_into(target.elements.emplace_back(), element, level + 1);
      }
      break;
    case kind::map: read_members(target, content, level + 1); break;
    default: target.text = read_scalar(type, content);
  }
}

void write_scalar(json::writer& out, const value& content) {
  if (content.type == kind::binary) {
    out.write_value(json::base64{content.text});
  } else {
    out.write_value(content.text);
  }
}

}  // namespace

void refuse_multiple_types() {
  refuse(
      "Supplied AttributeValue has more than one datatypes set, must contain exactly one of the "
      "supported datatypes");
}

value read_value(json::value source) {
  value result;
  read_into(result, source, 1);
  return result;
}

value read_item(json::value source) {
  value item;
  read_members(item, source, 1);
  return item;
}

value read_item(json::value source, detail::function_ref<bool(std::string_view)> is_selected) {
  value item;
  for (const auto [name, content] : source.members()) {
    if (is_selected(name)) item.members.push_back({std::string{name}, read_value(content)});
  }
  return item;
}

std::size_t get_item_size(json::value item) { return get_item_size(read_item(item)); }

void write_value(json::writer& out, const value& content) {
  out.begin_object().write_name(get_tag(content.type));
  if (is_ordered(content.type)) {
    write_scalar(out, content);
  } else if (content.type == kind::map) {
    write_item(out, content);
  } else if (content.type == kind::boolean || content.type == kind::null) {
    out.write_value(content.boolean || content.type == kind::null);
  } else {
    out.begin_array();
    for (const value& element : content.elements) {
      (content.type == kind::list ? write_value : write_scalar)(out, element);
    }
    out.end_array();
  }
  out.end_object();
}

void write_item(json::writer& out, const value& item) {
  out.begin_object();
  for (const auto& [name, content] : item.members) write_value(out.write_name(name), content);
  out.end_object();
}

std::string encode_item(const value& item) {
  json::writer out;
  write_item(out, item);
  return out.take_text();
}

}  // namespace trestle::expressions
