#include "engine/items/item_change.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "engine/items/key_encoder.hpp"
#include "protocol/expressions/value_json.hpp"

namespace trestle::engine {
namespace {

std::vector<std::string_view> get_sorted_keys(std::span<const item_change> changes) {
  std::vector<std::string_view> keys;
  keys.reserve(changes.size());
  for (const item_change& element : changes) keys.emplace_back(element.key);
  std::ranges::sort(keys);
  return keys;
}

/// An index that is being deleted gains no entries, but loses those that would become stale.
void add_entry_changes(const item_change& change, ports::row_changes& rows) {
  for (const index_definition& index : change.table->indexes) {
    std::string old_key = encode_entry_key(*change.table, index, change.before);
    std::string new_key = encode_entry_key(*change.table, index, change.after);
    if (old_key == new_key) continue;
    if (!old_key.empty()) rows.erased_entries.push_back(std::move(old_key));
    if (new_key.empty() || index.is_deleting()) continue;
    rows.stored_entries.push_back({std::move(new_key), change.key});
  }
}

}  // namespace

value parse_stored_item(std::string_view json) {
  return parse_stored_item(json, [](std::string_view) { return true; });
}

value parse_stored_item(std::string_view json,
                        detail::function_ref<bool(std::string_view)> is_selected) {
  try {
    return expressions::read_item(json::document{json}.root(), is_selected);
  } catch (const error& cause) {
    fail(errc::storage, "a stored item is damaged: {}", cause.cause());
  }
}

void item_change::store_item(value item, std::size_t size) {
  std::string encoded = encode_item(item);
  after = {std::move(item), size, std::move(encoded)};
  is_modified = true;
}

std::string encode_entry_key(const table_definition& table, const index_definition& index,
                             const std::optional<item_version>& version) {
  const key_encoder encoder{table, &index};
  return version && encoder.has_valid_keys(version->item) ? encoder.encode_key(version->item) : "";
}

bool has_duplicate_keys(std::span<const item_change> changes) {
  const std::vector<std::string_view> keys = get_sorted_keys(changes);
  return std::ranges::adjacent_find(keys) != keys.end();
}

void lock_items(std::span<item_change> changes, ports::row_store& rows) {
  rows.lock_items(get_sorted_keys(changes), [&](const ports::item_row& row) {
    std::ranges::find(changes, row.key, &item_change::key)->before = {
        parse_stored_item(row.json), row.size, std::string{row.json}};
  });
}

void write_changes(std::span<const item_change> changes, ports::row_store& rows) {
  ports::row_changes row_changes;
  for (const item_change& change : changes) {
    if (!change.is_modified) continue;
    if (change.after) {
      row_changes.stored_items.push_back({change.key, change.after->size, change.after->json});
    } else if (change.before) {
      row_changes.erased_items.emplace_back(change.key);
    }
    add_entry_changes(change, row_changes);
  }
  rows.apply_changes(row_changes);
}

}  // namespace trestle::engine
