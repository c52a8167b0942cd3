#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/tables/table_definition.hpp"
#include "ports/row_store.hpp"

namespace trestle::engine {

struct item_version {
  value item;
  std::size_t size = 0;
  std::string json;
};

/// Parses an item that the engine stored. Corrupt JSON throws `errc::storage`, never a `refusal`.
[[nodiscard]] value parse_stored_item(std::string_view json);
[[nodiscard]] value parse_stored_item(std::string_view json,
                                      detail::function_ref<bool(std::string_view)> is_selected);

/// One item before and after a write.
struct item_change {
  table_ptr table;
  std::string key;
  std::optional<item_version> before = {};
  std::optional<item_version> after = {};
  /// Until this is set, `after` is meaningless and the item is left unchanged.
  bool is_modified = false;
  /// Points into the request; null for a change made by maintenance.
  const value* partition_key = nullptr;

  void store_item(value item, std::size_t size);
  void erase_item() { is_modified = true; }
};

/// The key of an item's entry in `index`; empty if it has none.
[[nodiscard]] std::string encode_entry_key(const table_definition& table,
                                           const index_definition& index,
                                           const std::optional<item_version>& version);

[[nodiscard]] bool has_duplicate_keys(std::span<const item_change> changes);
/// Locks the items, in key order, and sets each `before`.
void lock_items(std::span<item_change> changes, ports::row_store& rows);
/// Writes the changes that are modified, with their index entries.
void write_changes(std::span<const item_change> changes, ports::row_store& rows);

}  // namespace trestle::engine
