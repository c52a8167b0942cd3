#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "engine/tables/table_definition.hpp"
#include "ports/row_store.hpp"
#include "protocol/expressions/condition.hpp"

namespace trestle::engine {

inline constexpr std::size_t max_partition_key_size = 2048;
inline constexpr std::size_t max_sort_key_size = 1024;

/// Encodes the row keys and key ranges of a table, or of one of its indexes, in the format that
/// docs/engine.md specifies.
class key_encoder {
 public:
  explicit key_encoder(const table_definition& table, const index_definition* index = nullptr)
      : table_{table}, index_{index} {}

  [[nodiscard]] const key_schema& get_keys() const {
    return index_ ? index_->keys : table_.schema.keys;
  }

  /// Whether `item` has valid values for all of `get_keys()`.
  [[nodiscard]] bool has_valid_keys(const value& item) const;
  /// The key of its row or entry. `item` must have valid keys, for the table too.
  [[nodiscard]] std::string encode_key(const value& item) const;

  [[nodiscard]] ports::row_range get_full_range() const;
  [[nodiscard]] ports::row_range get_segment_range(std::int64_t number, std::int64_t total) const;
  /// The partitions whose hashes are below that in `key`, and their fraction of all hashes.
  [[nodiscard]] std::pair<ports::row_range, double> get_range_before_hash(
      std::string_view key) const;
  /// One partition, narrowed by `sort` unless that is null.
  [[nodiscard]] ports::row_range get_partition_range(
      const value& partition_key, const expressions::key_term* sort = nullptr) const;
  /// In an expiry index, the items that expire from `first` up to but not including `last`.
  [[nodiscard]] ports::row_range get_expiry_range(std::int64_t first, std::int64_t last) const;

 private:
  [[nodiscard]] std::int64_t get_space() const { return index_ ? index_->space : table_.space; }
  [[nodiscard]] std::string encode_partition(const value& partition_key) const;
  /// Sorts before all rows with this sort key, and after those with lesser ones.
  [[nodiscard]] std::string encode_lower_bound(std::string prefix, const value& sort_key) const;
  [[nodiscard]] std::string encode_upper_bound(std::string prefix, const value& sort_key) const;

  const table_definition& table_;
  const index_definition* index_;
};

[[nodiscard]] inline bool contains_key(const ports::row_range& range, std::string_view key) {
  return key >= range.from && key < range.until;
}

}  // namespace trestle::engine
