#include "engine/tables/table_definition.hpp"

#include <algorithm>
#include <random>
#include <utility>

namespace trestle::engine {

static_assert(to_kind(scalar_type::string) == kind::string &&
              to_kind(scalar_type::number) == kind::number &&
              to_kind(scalar_type::binary) == kind::binary);

void add_key_part(key_schema& keys, key_attribute attribute) {
  (keys.partition.empty() ? keys.partition : keys.sort).push_back(std::move(attribute));
}

bool has_key_attribute(const key_schema& keys, std::string_view name) {
  return get_partition_key(keys).name == name ||
         (!keys.sort.empty() && keys.sort.front().name == name);
}

std::optional<scalar_type> parse_key_type(std::string_view tag) {
  const auto type = expressions::parse_kind(tag);
  if (!type || !is_ordered(*type)) return std::nullopt;
  return static_cast<scalar_type>(*type);
}

std::optional<projection_type> parse_projection_type(std::string_view name) {
  using enum projection_type;
  for (const projection_type projection : {all, keys_only, include}) {
    if (get_projection_name(projection) == name) return projection;
  }
  return std::nullopt;
}

void index_definition::mark_deleting() {
  if (!is_deleting()) name += deleting_suffix;
  fill_from.reset();
}

std::string_view index_definition::get_original_name() const {
  return std::string_view{name}.substr(0, name.find(deleting_suffix));
}

std::int64_t capacity_history::get_decrease_count_on_day_of(std::int64_t time) const {
  constexpr std::int64_t seconds_per_day = std::chrono::days{1} / std::chrono::seconds{1};
  return last_decrease / seconds_per_day == time / seconds_per_day ? decrease_count : 0;
}

const index_definition* table_definition::find_index(std::string_view index_name) const {
  const auto found = std::ranges::find(indexes, index_name, &index_definition::name);
  return found == indexes.end() ? nullptr : &*found;
}

const index_definition* table_definition::find_first_index(index_role role) const {
  const auto found = std::ranges::find_if(indexes, [&](const index_definition& index) {
    return index.get_role() == role && !index.is_deleting();
  });
  return found == indexes.end() ? nullptr : &*found;
}

std::vector<key_attribute> table_definition::get_key_attributes() const {
  table_schema complete{.keys = schema.keys};
  for (const index_definition& index : indexes) {
    if (!index.is_expiry) complete.indexes.push_back({.keys = index.keys});
  }
  return complete.get_key_attributes();
}

bool table_definition::is_projected(const index_definition& index,
                                    std::string_view attribute) const {
  return index.projection == projection_type::all || has_key_attribute(schema.keys, attribute) ||
         has_key_attribute(index.keys, attribute) ||
         std::ranges::contains(index.included_attributes, attribute);
}

value table_definition::project_item(const index_definition& index, value item) const {
  std::erase_if(item.members,
                [&](const auto& member) { return !is_projected(index, member.name); });
  return item;
}

bool table_definition::has_pending_backfill() const {
  return std::ranges::any_of(indexes,
                             [](const auto& index) { return index.fill_from.has_value(); });
}

bool table_definition::has_pending_deletion() const {
  return is_deleting || std::ranges::any_of(indexes, &index_definition::is_deleting);
}

std::int64_t generate_space() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::int64_t>{std::int64_t{1} << 32}(entropy);
}

index_definition make_expiry_index(std::string_view attribute, std::int64_t space) {
  index_definition index;
  index.keys.partition = {{std::string{attribute}, scalar_type::number}};
  index.space = space;
  index.is_expiry = true;
  return index;
}

}  // namespace trestle::engine
