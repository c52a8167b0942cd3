#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trestle/detail/function_ref.hpp"

namespace trestle::ports {

inline constexpr std::size_t max_item_key_size = 1291;
inline constexpr std::size_t max_entry_key_size = 2571;

/// The views passed to a callback are valid until it returns.
struct item_row {
  std::string_view key;
  /// As DynamoDB counts it; never zero.
  std::size_t size = 0;
  std::string_view json;
};

/// An index entry, which refers to an item.
struct entry_row {
  std::string key;
  std::string item_key;
};

/// No key appears twice.
struct row_changes {
  std::vector<item_row> stored_items = {};
  std::vector<std::string_view> erased_items = {};
  std::vector<entry_row> stored_entries = {};
  std::vector<std::string> erased_entries = {};
};

/// The keys of items, or of entries, from `from` up to but not including `until`.
struct row_range {
  bool of_entries = false;
  std::string from;
  std::string until;
};

struct range_summary {
  std::size_t row_count = 0;
  std::string last_key = {};
};

enum class lock_mode : std::uint8_t { none, shared, exclusive };

/// Table definitions, items and index entries, each ordered bytewise by key, as one transaction
/// sees them. Locks last until it ends. Not thread-safe; callbacks must not use the store.
class row_store {
 public:
  using visitor = detail::function_ref<void(const item_row&)>;

  /// The time of the database's clock.
  [[nodiscard]] virtual std::chrono::system_clock::time_point get_time() = 0;

  [[nodiscard]] virtual std::optional<std::string> get_definition(std::string_view table,
                                                                  lock_mode lock) = 0;
  /// Returns false, and writes nothing, if `table` exists.
  [[nodiscard]] virtual bool add_definition(std::string_view table, std::string_view text) = 0;
  virtual void replace_definition(std::string_view table, std::string_view text) = 0;
  virtual void erase_definition(std::string_view table) = 0;
  [[nodiscard]] virtual std::vector<std::string> list_table_names(std::string_view after,
                                                                  std::size_t limit) = 0;

  /// Visits those of the items that exist, in any order.
  virtual void get_items(std::span<const std::string_view> keys, visitor visit) = 0;
  /// Like `get_items`, after locking `keys`, present or absent. `keys` are in ascending order.
  virtual void lock_items(std::span<const std::string_view> keys, visitor visit) = 0;

  /// Visits the items in `range`, or those that its entries refer to, until `visit` returns false.
  /// `expected_count` is a hint.
  virtual void scan_items(const row_range& range, bool descending, std::size_t expected_count,
                          detail::function_ref<bool(const item_row&)> visit) = 0;

  /// Counts the first `limit` keys in `range`, without reading their items.
  [[nodiscard]] virtual range_summary count_rows(const row_range& range, std::size_t limit) = 0;

  /// The items must be locked, or their table's definition locked exclusively.
  virtual void apply_changes(const row_changes& changes) = 0;
  virtual void erase_range(const row_range& range) = 0;

 protected:
  ~row_store() = default;
};

}  // namespace trestle::ports
