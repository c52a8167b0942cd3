#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "engine/expression_types.hpp"
#include "trestle/table_schema.hpp"

namespace trestle::engine {

// The engine's keys have one partition attribute and at most one sort attribute.

[[nodiscard]] inline const key_attribute& get_partition_key(const key_schema& keys) {
  return keys.partition.front();
}
[[nodiscard]] inline const key_attribute* find_sort_key(const key_schema& keys) {
  return keys.sort.empty() ? nullptr : &keys.sort.front();
}
/// `key_schema::get_attributes` as a view, which does not allocate.
[[nodiscard]] inline auto get_key_parts(const key_schema& keys) {
  return std::views::iota(0UZ, 1 + keys.sort.size()) |
         std::views::transform([&keys](std::size_t index) -> const key_attribute& {
           return index == 0 ? keys.partition.front() : keys.sort.front();
         });
}
/// Adds the partition attribute, or else the sort attribute.
void add_key_part(key_schema& keys, key_attribute attribute);
[[nodiscard]] bool has_key_attribute(const key_schema& keys, std::string_view name);

[[nodiscard]] constexpr kind to_kind(scalar_type type) { return static_cast<kind>(type); }
/// Empty unless `tag` is "S", "N" or "B".
[[nodiscard]] std::optional<scalar_type> parse_key_type(std::string_view tag);
[[nodiscard]] std::optional<projection_type> parse_projection_type(std::string_view name);

/// An `expiry` index has no name, and orders all items by its only key: the TTL attribute.
enum class index_role : std::uint8_t { local, global, expiry };

/// An index's schema, and the state of its storage.
struct index_definition : index_schema {
  /// Starts the key of each of its entries, and is never reused.
  std::int64_t space = 0;
  bool is_expiry = false;
  /// During backfill: the key of the first item that may still lack its entry.
  std::optional<std::string> fill_from = {};

  [[nodiscard]] index_role get_role() const {
    if (is_expiry) return index_role::expiry;
    return is_global ? index_role::global : index_role::local;
  }

  /// Renames the index so that no request can name it, whichever release executes the request.
  void mark_deleting();
  [[nodiscard]] bool is_deleting() const { return name.ends_with(deleting_suffix); }
  [[nodiscard]] std::string_view get_original_name() const;

  static constexpr std::string_view deleting_suffix = "#deleting";
};

/// When a table's throughput was last changed, in epoch seconds. Zero if never.
struct capacity_history {
  std::int64_t last_increase = 0;
  std::int64_t last_decrease = 0;
  /// On the day of `last_decrease`.
  std::int64_t decrease_count = 0;
  std::int64_t last_switch_to_on_demand = 0;

  [[nodiscard]] std::int64_t get_decrease_count_on_day_of(std::int64_t time) const;
};

/// A table's schema, and the state of its storage. Throughput is recorded, never enforced.
struct table_definition {
  std::string name = {};
  /// The keys and settings. Its indexes and TTL attribute are held in `indexes` instead.
  table_schema schema = {};
  std::vector<index_definition> indexes = {};
  /// Starts the key of each of its items, and is never reused.
  std::int64_t space = 0;
  /// In epoch seconds.
  std::int64_t creation_time = 0;
  capacity_history history = {};
  /// Set, as it is on each of its indexes, until all its rows have been deleted.
  bool is_deleting = false;
  /// The key at which the deletion of the table or an index continues.
  std::string delete_from = {};

  [[nodiscard]] const index_definition* find_index(std::string_view index_name) const;
  /// Ignores indexes that are being deleted.
  [[nodiscard]] const index_definition* find_first_index(index_role role) const;
  /// The attributes of its own key and its indexes' keys, each once.
  [[nodiscard]] std::vector<key_attribute> get_key_attributes() const;
  [[nodiscard]] bool is_projected(const index_definition& index, std::string_view attribute) const;
  /// The attributes of `item` that `index` projects.
  [[nodiscard]] value project_item(const index_definition& index, value item) const;

  [[nodiscard]] bool has_pending_backfill() const;
  [[nodiscard]] bool has_pending_deletion() const;
};

using table_ptr = std::shared_ptr<const table_definition>;

[[nodiscard]] std::int64_t generate_space();
[[nodiscard]] index_definition make_expiry_index(std::string_view attribute, std::int64_t space);

[[nodiscard]] inline std::int64_t to_epoch_seconds(std::chrono::system_clock::time_point time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

}  // namespace trestle::engine
