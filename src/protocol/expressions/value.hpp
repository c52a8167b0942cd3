#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trestle::expressions {

enum class kind : std::uint8_t {
  string,
  number,
  binary,
  boolean,
  null,
  string_set,
  number_set,
  binary_set,
  list,
  map,
};

/// "S", "NS", "BOOL" and so on.
[[nodiscard]] std::string_view get_tag(kind type);
[[nodiscard]] std::optional<kind> parse_kind(std::string_view tag);

/// Whether values of this type have an order, and so can be keys.
[[nodiscard]] constexpr bool is_ordered(kind type) { return type <= kind::binary; }
[[nodiscard]] constexpr bool is_set(kind type) {
  return type >= kind::string_set && type <= kind::binary_set;
}

/// A template only so that `value` can hold these before it is complete.
template <class Content>
struct named {
  std::string name;
  Content content;
};

struct value;
using attribute = named<value>;

/// An attribute value. An item is a map.
struct value {
  kind type = kind::map;
  bool boolean = false;
  /// A string, the bytes of a binary, or a normalised number.
  std::string text = {};
  /// Of a list, or of a set in ascending order.
  std::vector<value> elements = {};
  /// Of a map, in the order in which they were written.
  std::vector<attribute> members = {};

  [[nodiscard]] const value* find(std::string_view name) const;
  [[nodiscard]] value* find(std::string_view name);
};

[[nodiscard]] inline value make_number(std::int64_t number) {
  return {.type = kind::number, .text = std::to_string(number)};
}

[[nodiscard]] bool is_equal(const value& left, const value& right);

/// Both must be of one ordered type.
[[nodiscard]] std::weak_ordering compare_values(const value& left, const value& right);
[[nodiscard]] inline bool is_less(const value& left, const value& right) {
  return std::is_lt(compare_values(left, right));
}

/// The bytes that DynamoDB counts against its limits and bills for.
[[nodiscard]] std::size_t get_value_size(const value& content);
[[nodiscard]] std::size_t get_item_size(const value& item);

inline constexpr std::size_t max_name_size = 65535;

/// An item's own attributes are at level one.
inline constexpr std::size_t max_nesting_level = 32;
/// Refuses `content` if, at `level`, it would exceed `max_nesting_level`.
void check_depth(const value& content, std::size_t level);
void check_level(std::size_t level);

}  // namespace trestle::expressions
