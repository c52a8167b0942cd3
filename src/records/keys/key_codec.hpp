#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "trestle/detail/table_core.hpp"

namespace trestle::records {

using detail::field_list;

/// A pointer to the value of each of a record's fields, by index; null where it is unknown.
using field_values = std::span<const void* const>;

inline constexpr std::size_t max_partition_key_size = 2048;
inline constexpr std::size_t max_sort_key_size = 1024;

/// The sort keys from `low` to `high`, both inclusive, that start with `required_prefix`.
struct sort_range {
  std::string low = {};
  std::string high = {};
  std::string required_prefix = {};
  /// Whether every key from `low` to `high` is selected, so that the service can count them.
  bool is_exact = false;

  [[nodiscard]] bool is_empty() const { return low > high; }
};

/// One key of one record type.
struct key_definition {
  const detail::type_info& type;
  const detail::key_info& declared;
  /// The key that declares the partition: the primary key for a local index, or else `declared`.
  const detail::key_info& partition_source;
};

/// Converts the fields of one key to stored key text; docs/format.md specifies each layout's.
/// An invalid value throws `error`, naming the field. Immutable.
class key_codec {
 public:
  virtual ~key_codec() = default;

  [[nodiscard]] virtual std::string encode_partition_key(field_values values) const = 0;
  /// `parts` are a query's partition values. `shard` is ignored unless the key is sharded.
  [[nodiscard]] virtual std::string encode_partition_key(std::span<const detail::operand> parts,
                                                         std::uint32_t shard) const = 0;
  [[nodiscard]] virtual std::string encode_sort_key(field_values values) const = 0;

  /// The sort keys that `criteria` selects. Throws `error` for a bound on a field whose keys are
  /// not in value order.
  [[nodiscard]] virtual sort_range make_range(const detail::selection& criteria) const = 0;
  /// A range that contains all the sort keys of this type.
  [[nodiscard]] virtual sort_range make_type_range() const = 0;
  /// The prefix of all the sort keys of this type: the whole key if it has no range fields.
  [[nodiscard]] virtual std::string get_sort_key_prefix() const = 0;
  /// Whether a stored sort key belongs to this type.
  [[nodiscard]] virtual bool matches_item(std::string_view sort_key) const = 0;

  /// Whether key parts of `type` sort as their stored values do.
  [[nodiscard]] virtual bool preserves_order(const detail::type_info& type) const = 0;
  /// Whether an empty optional excludes a record from an index, rather than being encoded.
  [[nodiscard]] virtual bool is_sparse() const = 0;
};

/// Throws `errc::unsupported`, with `advice`, unless `codec` preserves the order of `fields`.
void require_value_order(const key_codec& codec, const detail::type_info& type, field_list fields,
                         std::string_view advice);

}  // namespace trestle::records
