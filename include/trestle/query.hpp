#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "trestle/item_range.hpp"
#include "trestle/key.hpp"

namespace trestle {
namespace detail {

/// The values that a query on this index may name: partition parts, then range parts.
template <class T, index_id Index>
using query_partition =
    key_in<T, (Index.kind == index_kind::local ? index_id{} : Index)>::partition;
template <class T, index_id Index>
using query_parts = decltype(query_partition<T, Index>{} + typename key_in<T, Index>::range{});

template <auto... Parts>
std::tuple<present_t<value_of<Parts>>...> part_types(members<Parts...>);

/// The members that are left after the first `Count`.
template <std::size_t Count, auto... Parts>
constexpr auto drop_first(members<Parts...> all) {
  if constexpr (Count == 0 || sizeof...(Parts) == 0) {
    return all;
  } else {
    return []<auto First, auto... Rest>(members<First, Rest...>) {
      return drop_first<Count - 1>(members<Rest...>{});
    }(all);
  }
}

/// The number of the first `count` of `Parts` up to the last one that lacks `has_value_order`.
template <auto... Parts>
constexpr std::size_t count_unordered_parts(members<Parts...> /*parts*/, std::size_t count) {
  const std::array<bool, sizeof...(Parts)> is_ordered{has_value_order<value_of<Parts>>()...};
  if (count > is_ordered.size()) return 0;
  while (count > 0 && is_ordered[count - 1]) --count;
  return count;
}

/// `arguments` as the leading ones of `Parts`.
template <class Parts, class... Arguments>
std::vector<operand> make_part_operands(const Arguments&... arguments) {
  constexpr bool fits = fits_parts<const Arguments&...>(Parts{});
  static_assert(fits, "trestle: these values are not the key's next fields, by number or type");
  std::vector<operand> operands;
  if constexpr (fits) {
    using types = decltype(part_types(Parts{}));
    operands.reserve(sizeof...(Arguments));
    [&]<std::size_t... Indexes>(std::index_sequence<Indexes...>) {
      (operands.push_back(make_operand(coerce<std::tuple_element_t<Indexes, types>>(arguments))),
       ...);
    }(std::index_sequence_for<Arguments...>{});
  }
  return operands;
}

}  // namespace detail

/// The records of one partition, in key order; or of all its shards, in no order unless asked.
/// `Open` are the range fields that the query has not fixed, to which its bounds apply.
template <class Rows, class Open, bool IsGlobal>
class query : public item_range<query<Rows, Open, IsGlobal>, Rows> {
  using selection = detail::selection;

 public:
  using item_range<query, Rows>::item_range;
  template <class OtherRows>
  using with_rows = query<OtherRows, Open, IsGlobal>;

  // Bounds are in key order, whatever the direction. A bound on leading fields covers all that
  // start with them: `to("open")` includes every ("open", ...).
  template <class... Parts>
  [[nodiscard]] query from(const Parts&... parts) const {
    return this->with(&selection::lower, make_bound(true, parts...));
  }
  template <class... Parts>
  [[nodiscard]] query after(const Parts&... parts) const {
    return this->with(&selection::lower, make_bound(false, parts...));
  }
  template <class... Parts>
  [[nodiscard]] query to(const Parts&... parts) const {
    return this->with(&selection::upper, make_bound(true, parts...));
  }
  template <class... Parts>
  [[nodiscard]] query before(const Parts&... parts) const {
    return this->with(&selection::upper, make_bound(false, parts...));
  }

  /// Keeps the records whose next range field, a string, starts with `prefix`.
  template <class Prefix>
  [[nodiscard]] query starts_with(const Prefix& prefix) const {
    constexpr bool is_string = []<auto... Parts>(detail::members<Parts...>) {
      return std::array{detail::stored_kind<detail::value_of<Parts>> == detail::kind::string...,
                        false}[0];
    }(Open{});
    static_assert(is_string, "trestle: starts_with needs the next range field to be a string");
    return this->with(&selection::prefix, detail::convert_field_value<std::string>(prefix));
  }

  /// From the highest key down. Shards are merged.
  [[nodiscard]] query descending() const { return this->with(&selection::descending, true); }

  /// Merges the shards in key order.
  [[nodiscard]] query in_key_order() const { return this->with(&selection::merged, true); }

  /// Accepts the order of the stored key text, which in the Java layout is not that of the values.
  [[nodiscard]] query any_order() const { return this->with(&selection::any_order, true); }

  [[nodiscard]] query consistent() const {
    static_assert(!IsGlobal, "trestle: a global index cannot be read consistently");
    return this->with(&selection::consistent, true);
  }

 private:
  template <class... Parts>
  static detail::key_bound make_bound(bool inclusive, const Parts&... parts) {
    static_assert(sizeof...(Parts) > 0, "trestle: a bound needs at least one value");
    constexpr std::size_t unordered_count = detail::count_unordered_parts(Open{}, sizeof...(Parts));
    static_assert(unordered_count == 0 || unordered_count < sizeof...(Parts),
                  "trestle: an enum cannot be a range bound, because its keys sort by name; query "
                  "each value, or store it as a number with a converter");
    return {detail::make_part_operands<Open>(parts...), inclusive, unordered_count};
  }
};

/// Every record of some types, in no order. It reads the whole table.
template <class Rows>
class scan : public item_range<scan<Rows>, Rows> {
  using selection = detail::selection;

 public:
  using item_range<scan, Rows>::item_range;
  template <class OtherRows>
  using with_rows = scan<OtherRows>;

  /// Reads this many segments of the table at once, from 1 to 4096.
  [[nodiscard]] scan parallel(std::size_t segments) const {
    return this->with(&selection::segments, segments);
  }

  /// Reads only segment `which` of `segments`, so that workers can share a scan.
  [[nodiscard]] scan segment(std::size_t which, std::size_t segments) const {
    return parallel(segments).with(&selection::only_segment, which);
  }

  [[nodiscard]] scan consistent() const { return this->with(&selection::consistent, true); }
};

}  // namespace trestle
