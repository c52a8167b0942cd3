#include "trestle/table_schema.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

namespace trestle {

std::string_view get_type_tag(scalar_type type) {
  constexpr std::array<std::string_view, 3> tags{"S", "N", "B"};
  return tags.at(std::to_underlying(type));
}

std::string_view get_projection_name(projection_type projection) {
  constexpr std::array<std::string_view, 3> names{"ALL", "KEYS_ONLY", "INCLUDE"};
  return names.at(std::to_underlying(projection));
}

std::vector<key_attribute> key_schema::get_attributes() const {
  std::vector<key_attribute> attributes = partition;
  attributes.append_range(sort);
  return attributes;
}

std::string key_schema::to_string() const {
  const auto labels = std::views::transform([](const key_attribute& attribute) {
    return fmt::format("{} ({})", attribute.name, get_type_tag(attribute.type));
  });
  return fmt::format("{}{}{}", fmt::join(partition | labels, " + "), sort.empty() ? "" : ", ",
                     fmt::join(sort | labels, " + "));
}

const index_schema* table_schema::find_index(std::string_view index_name) const {
  const auto found = std::ranges::find(indexes, index_name, &index_schema::name);
  return found == indexes.end() ? nullptr : &*found;
}

std::vector<key_attribute> table_schema::get_key_attributes() const {
  std::vector<key_attribute> attributes = keys.get_attributes();
  for (const index_schema& index : indexes) {
    for (key_attribute& attribute : index.keys.get_attributes()) {
      if (!std::ranges::contains(attributes, attribute)) attributes.push_back(std::move(attribute));
    }
  }
  return attributes;
}

table_schema table_schema::strip_settings() const {
  table_schema stripped{keys, indexes, ttl_attribute};
  for (index_schema& index : stripped.indexes) index.provisioned = index.on_demand_limit = {};
  return stripped;
}

}  // namespace trestle
