#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "trestle/detail/entity_of.hpp"

namespace trestle {
namespace detail {

/// Whether `Arguments` can be the leading ones of `Parts`.
template <class... Arguments, auto... Parts>
constexpr bool fits_parts(members<Parts...> /*parts*/) {
  if constexpr (sizeof...(Arguments) > sizeof...(Parts)) {
    return false;
  } else {
    using types = std::tuple<present_t<value_of<Parts>>...>;
    return []<std::size_t... Indexes>(std::index_sequence<Indexes...>) {
      return (accepts<std::tuple_element_t<Indexes, types>, Arguments>() && ...);
    }(std::index_sequence_for<Arguments...>{});
  }
}

template <class T, class Parts>
class key_parts;

template <class T, auto... Parts>
class key_parts<T, members<Parts...>> {
 public:
  key_parts() = default;
  explicit key_parts(const T& record) : values_{record.*Parts...} {}

  template <class... Arguments>
  static constexpr bool fits =
      sizeof...(Arguments) == sizeof...(Parts) && fits_parts<Arguments...>(members<Parts...>{});

  template <class... Arguments>
  static key_parts from(Arguments&&... arguments) {
    static_assert(fits<Arguments...>,
                  "trestle: a key takes its partition fields, then its range fields, by type");
    key_parts parts;
    if constexpr (fits<Arguments...>) {
      parts.values_ = {coerce<value_of<Parts>>(std::forward<Arguments>(arguments))...};
    }
    return parts;
  }

  void get_key_fields(const void** fields) const {
    std::apply(
        [&](const auto&... value) {
          auto index = field_indexes<T, members<Parts...>>.begin();
          ((fields[*index++] = &value), ...);
        },
        values_);
  }

  [[nodiscard]] const auto& values() const { return values_; }

 private:
  std::tuple<value_of<Parts>...> values_;
};

template <class Key>
using named_parts = decltype(typename Key::partition{} + typename Key::range{});

}  // namespace detail

/// The primary key of a `T`: its partition fields, then its range fields.
template <class T>
class key {
  static_assert(detail::entity<T>, "trestle: this type's describe() has no primary key");
  using parts_type = detail::key_parts<T, detail::named_parts<detail::key_in<T>>>;

 public:
  using record_type = T;

  template <class First, class... Rest>
    requires(!std::is_same_v<std::remove_cvref_t<First>, key> &&
             !std::is_same_v<std::remove_cvref_t<First>, T>)
  explicit(sizeof...(Rest) == 0 && !parts_type::template fits<First>)
      key(First&& first, Rest&&... rest)
      : parts_{parts_type::from(std::forward<First>(first), std::forward<Rest>(rest)...)} {}

  /// The key of this record, at its version if it has one.
  explicit key(const T& record) : parts_{record} {
    [&]<auto... Version>(detail::members<Version...>) {
      ((version_ = record.*Version), ...);
    }(detail::members_with<T, detail::role::version>{});
  }

  /// The same key, with which a write is refused unless the record has this version.
  [[nodiscard]] key at_version(std::int64_t expected) const {
    static_assert(detail::versioned<T>, "trestle: this type declares no version");
    key versioned = *this;
    versioned.version_ = expected;
    return versioned;
  }

  /// The parts, as a tuple.
  [[nodiscard]] const auto& parts() const { return parts_.values(); }
  [[nodiscard]] std::optional<std::int64_t> version() const { return version_; }

  /// Keys of the same record are equal, whatever their versions.
  friend bool operator==(const key& left, const key& right) {
    return left.parts() == right.parts();
  }

  friend auto operator<=>(const key& left, const key& right) {
    return left.parts() <=> right.parts();
  }

  /// For the library's own use.
  static void get_key_fields(const void* self, const void** fields) {
    static_cast<const key*>(self)->parts_.get_key_fields(fields);
  }

 private:
  parts_type parts_;
  std::optional<std::int64_t> version_;
};

template <detail::entity T>
key(const T&) -> key<T>;

}  // namespace trestle
