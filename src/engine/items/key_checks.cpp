#include "engine/items/key_checks.hpp"

#include "engine/items/key_encoder.hpp"

namespace trestle::engine {
namespace {

constexpr std::string_view invalid_values_prefix = "One or more parameter values are not valid.";

std::string format_empty_key_message(const value& content) {
  return fmt::format("The AttributeValue for a key attribute cannot contain an empty {} value.",
                     content.type == kind::binary ? "binary" : "string");
}

void check_index_key(const index_definition& index, const key_attribute& part, const value& content,
                     bool is_update) {
  if (content.type != to_kind(part.type)) {
    refuse_schema_mismatch("Type mismatch for Index Key {} Expected: {} Actual: {} IndexName: {}",
                           part.name, get_type_tag(part.type), get_tag(content.type), index.name);
  }
  if (content.text.empty() && is_update) {
    throw empty_index_key{fmt::format(
        "{} The update expression attempted to update a secondary index key to a value that is not "
        "supported. {}",
        invalid_values_prefix, format_empty_key_message(content))};
  }
  if (content.text.empty()) {
    refuse(
        "{} A value specified for a secondary index key is not supported. {} IndexName: {}, "
        "IndexKey: {}",
        invalid_values_prefix, format_empty_key_message(content), index.name, part.name);
  }
  const std::size_t max_size =
      &part == find_sort_key(index.keys) ? max_sort_key_size : max_partition_key_size;
  if (content.text.size() > max_size) {
    refuse_parameter(
        "Size limit exceeded for Index Key {} Actual Size: {} bytes Max Size: {} bytes IndexName: "
        "{}",
        part.name, content.text.size(), max_size, index.name);
  }
}

/// An item may predate an index whose key it violates, so unchanged attributes are not checked.
void check_index_keys(const table_definition& table, const value* before, const value& after) {
  for (const index_definition& index : table.indexes) {
    if (index.get_role() == index_role::expiry || index.is_deleting()) continue;
    for (const key_attribute& part : get_key_parts(index.keys)) {
      const value* const content = after.find(part.name);
      const value* const previous = before != nullptr ? before->find(part.name) : nullptr;
      if (content == nullptr || (previous != nullptr && is_equal(*previous, *content))) continue;
      check_index_key(index, part, *content, before != nullptr);
    }
  }
}

}  // namespace

void refuse_key() { throw schema_mismatch{"The provided key element does not match the schema"}; }

void check_key_types(const key_schema& keys, const value& item) {
  for (const key_attribute& part : get_key_parts(keys)) {
    const value* const found = item.find(part.name);
    if (found == nullptr || found->type != to_kind(part.type)) refuse_key();
  }
}

void check_key_length(const key_schema& keys, std::string_view name, const value& content) {
  if (content.text.empty())
    refuse("{} {} Key: {}", invalid_values_prefix, format_empty_key_message(content), name);
  if (name == get_partition_key(keys).name) {
    if (content.text.size() > max_partition_key_size) {
      refuse_parameter("Size of hashkey has exceeded the maximum size limit of2048 bytes");
    }
  } else if (content.text.size() > max_sort_key_size) {
    refuse_parameter("Aggregated size of all range keys has exceeded the size limit of 1024 bytes");
  }
}

void check_key(const table_definition& table, const value& key) {
  if (key.members.size() != get_key_parts(table.schema.keys).size()) refuse_key();
  check_key_types(table.schema.keys, key);
  for (const auto& [name, content] : key.members)
    check_key_length(table.schema.keys, name, content);
}

void check_item_keys(const table_definition& table, const value& item) {
  for (const auto& [name, type] : get_key_parts(table.schema.keys)) {
    const value* const content = item.find(name);
    if (content == nullptr) refuse_schema_mismatch("Missing the key {} in the item", name);
    if (content->type != to_kind(type)) {
      refuse_schema_mismatch("Type mismatch for key {} expected: {} actual: {}", name,
                             get_type_tag(type), get_tag(content->type));
    }
    check_key_length(table.schema.keys, name, *content);
  }
  check_index_keys(table, nullptr, item);
}

void check_updated_keys(const table_definition& table, const value& before, const value& after) {
  check_index_keys(table, &before, after);
}

}  // namespace trestle::engine
