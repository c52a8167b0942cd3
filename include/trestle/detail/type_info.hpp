#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "trestle/detail/function_ref.hpp"

// What compiled code knows of a C++ type. Templates build these tables; src/ interprets them.
namespace trestle::detail {

enum class kind : std::uint8_t {
  string,
  boolean,
  signed_integer,
  unsigned_integer,
  float32,
  float64,
  decimal,
  uuid,
  bytes,
  time,
  enumeration,
  list,
  set,
  map,
  record,
  optional,
  converted,
  unsupported,
};

constexpr bool is_scalar(kind value_kind) { return value_kind <= kind::enumeration; }
constexpr bool is_integer(kind value_kind) {
  return value_kind == kind::signed_integer || value_kind == kind::unsigned_integer;
}
constexpr bool is_number(kind value_kind) {
  return value_kind >= kind::signed_integer && value_kind <= kind::decimal;
}
/// Whether DynamoDB has a set type for such elements. Other sets are stored as lists.
constexpr bool has_native_set(kind element) {
  return is_scalar(element) && element != kind::boolean;
}

/// A UTC time with both the range of seconds and the precision of nanoseconds.
struct instant {
  std::chrono::sys_seconds seconds = {};
  std::uint32_t nanoseconds = 0;

  friend auto operator<=>(const instant&, const instant&) = default;
};

struct type_info;
/// A function rather than a pointer, so that a type may contain itself.
using type_getter = const type_info& (*)();
/// Uniquely identifies a data member.
using member_id = const void*;

inline constexpr std::size_t max_fields = 256;

struct field_info {
  std::string_view name = {};
  member_id id = nullptr;
  type_getter type = nullptr;
  void* (*get_address)(void* record) = nullptr;
  /// An item that lacks it reads as the member's initial value.
  bool defaulted = false;
};

/// Maps each value of `hash_field_name` to the index of the first field with that hash, or to the
/// field count.
using field_lookup_table = std::array<std::uint16_t, 128>;

/// A fast hash; collisions are resolved by a linear search.
constexpr std::size_t hash_field_name(std::string_view name) {
  if (name.empty()) return 0;
  const auto ends = static_cast<unsigned char>(name.front() * 31 + name.back());
  return (ends + name.size() * 11) % field_lookup_table{}.size();
}

struct enumerator_info {
  /// The value's bits, zero-extended.
  std::uint64_t bits = 0;
  std::string_view name = {};
};

struct type_info {
  detail::kind kind = kind::unsupported;
  /// Of an integer or enumeration, in bytes.
  std::size_t width = 0;

  // Lists, sets and maps; also optionals and converted types, as containers of at most one.
  type_getter element = nullptr;
  type_getter key = nullptr;
  void (*for_each_element)(
      const void* self, function_ref<void(const void* key, const void* element)> visit) = nullptr;
  void (*add_element)(void* self, function_ref<void(void* key, void* element)> fill) = nullptr;
  /// Empties a container, or gives a record its initial values.
  void (*reset)(void* self) = nullptr;
  /// Of a list or set.
  void (*reserve)(void* self, std::size_t size) = nullptr;

  std::span<const enumerator_info> enumerators = {};
  std::span<const field_info> fields = {};
  const field_lookup_table* lookup_table = nullptr;
  bool has_defaults = false;
  /// A record with its initial values.
  std::shared_ptr<void> (*create)() = nullptr;
};

/// A copy of a value of any storable type.
struct operand {
  const type_info* type = nullptr;
  std::shared_ptr<const void> data = {};
};

/// Throws `error` with `errc::invalid_argument`.
[[noreturn]] void refuse_value(std::string_view cause);

}  // namespace trestle::detail
