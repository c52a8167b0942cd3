#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "trestle/detail/declarations.hpp"
#include "trestle/detail/type_info.hpp"
#include "trestle/timestamp.hpp"

// What compiled code knows of a type's keys and special fields.
namespace trestle::detail {

/// Indexes into `type_info::fields`.
using field_list = std::span<const std::size_t>;

inline constexpr std::string_view ttl_attribute = "ttlInEpochSec";

constexpr bool is_key_attribute(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return name == "pk" || name == "sk" ||
         (stem != name && (stem == "gsipk" || stem == "gsisk" || stem == "lsisk"));
}

struct key_info {
  index_id index = {};
  std::string_view prefix = {};
  std::string_view shard_label = {};
  /// Zero unless sharded.
  std::uint32_t shards = 0;
  field_list partition = {};
  field_list shard = {};
  field_list range = {};
  /// The arguments of `test`, where the index has an `only_if`.
  field_list tested = {};
  record_test test = nullptr;
};

struct timestamp_field_info {
  /// Empty if the type has no such field.
  field_list field = {};
  /// A value of the field's type.
  operand (*make)(timestamp now) = nullptr;
};

struct entity_info {
  type_getter type = nullptr;
  std::span<const key_info> keys = {};
  std::span<const field_list> unique = {};
  field_list version = {};
  field_list expires = {};
  timestamp_field_info created_at = {};
  timestamp_field_info updated_at = {};
};

}  // namespace trestle::detail
