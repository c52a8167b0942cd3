#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/deadline.hpp"
#include "engine/tables/table_definition.hpp"
#include "ports/row_store.hpp"

namespace trestle::engine {

/// The built-in table that stores ClientRequestTokens. No request can name it.
inline constexpr std::string_view token_table_name = "#tokens";

/// Reads and writes table definitions, and caches them so that each is decoded once. Thread-safe.
///
/// A process maintains only the tables that it writes: those whose definition it has loaded with a
/// lock, and those passed to `enable_maintenance`.
class catalog {
 public:
  /// Null if there is no such table.
  [[nodiscard]] table_ptr load_definition(std::string_view name, ports::row_store& rows,
                                          ports::lock_mode lock);
  /// A definition that a reader loaded in the last few seconds, and that may be stale; or null.
  [[nodiscard]] table_ptr find_cached_definition(std::string_view name) const;
  // The definition must be locked exclusively.
  void save_definition(const table_definition& table, ports::row_store& rows);
  void erase_definition(std::string_view name, ports::row_store& rows);

  void enable_maintenance(std::string_view name);
  /// Whether any maintained table has ever had a TTL attribute, a backfill or a deletion.
  [[nodiscard]] bool is_maintenance_enabled() const { return is_maintenance_enabled_; }
  [[nodiscard]] std::vector<std::string> get_maintained_tables() const;

 private:
  struct cache_entry {
    std::string text;
    /// Null until it is loaded.
    table_ptr table;
    /// When a reader last loaded `text`, which proves that it was committed. Atomic, so that it can
    /// be refreshed under the shared lock.
    std::atomic<time_point> read_time = time_point::min();
    bool is_maintained = false;
  };

  table_ptr cache_definition(std::string_view name, std::string_view text, bool is_writer);
  void evict_definition(std::string_view name);

  mutable std::shared_mutex mutex_;  // Guards `entries_`.
  std::map<std::string, cache_entry, std::less<>> entries_;
  std::atomic<bool> is_maintenance_enabled_ = false;
};

}  // namespace trestle::engine
