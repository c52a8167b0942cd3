#pragma once

#include <chrono>
#include <concepts>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "trestle/bytes.hpp"
#include "trestle/converter.hpp"
#include "trestle/decimal.hpp"
#include "trestle/detail/declarations.hpp"
#include "trestle/detail/type_info.hpp"
#include "trestle/uuid.hpp"

namespace trestle {

template <std::integral Rep, class Period>
struct converter<std::chrono::sys_time<std::chrono::duration<Rep, Period>>> {
  using duration = std::chrono::duration<Rep, Period>;
  using time = std::chrono::sys_time<duration>;

  static detail::instant store(time value) {
    if constexpr (Period::den == 1) {
      return {value, 0};
    } else {
      using namespace std::chrono_literals;
      const auto rest = value.time_since_epoch() % 1s;
      const bool borrow = rest < 0s;
      return {std::chrono::time_point_cast<std::chrono::seconds>(value) - (borrow ? 1s : 0s),
              static_cast<std::uint32_t>((borrow ? rest + 1s : rest) / 1ns)};
    }
  }

  static time load(detail::instant stored) {
    if constexpr (Period::den > 1) {
      if (stored < store(time::min()) || stored > store(time::max())) {
        detail::refuse_value("the time is outside the member's range");
      }
    }
    // Counting back from the next second keeps the earliest times from overflowing.
    const std::chrono::seconds carry{Period::den > 1 &&
                                     stored.seconds.time_since_epoch().count() < 0};
    const time value =
        std::chrono::floor<duration>(stored.seconds + carry) +
        std::chrono::floor<duration>(std::chrono::nanoseconds{stored.nanoseconds} - carry);
    if (store(value) != stored) detail::refuse_value("the time is more precise than the member");
    return value;
  }
};

namespace detail {

template <class T>
concept has_converter =
    requires(const T& value) { converter<T>::load(converter<T>::store(value)); };

template <class T>
using stored_as = std::remove_cvref_t<decltype(converter<T>::store(std::declval<const T&>()))>;

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class T>
concept unique_container = requires(T container, T::value_type value) {
  typename T::key_type;
  container.insert(std::move(value)).second;
};

template <class T>
concept sequence_container = requires(T container, T::value_type value) {
  container.push_back(std::move(value));
  container.clear();
};

template <class T>
constexpr kind kind_of();

template <class T>
struct underlying {
  using type = T;
};
template <has_converter T>
struct underlying<T> : underlying<stored_as<T>> {};
template <class T>
  requires(is_optional<T> && !has_converter<T>)
struct underlying<T> : underlying<typename T::value_type> {};

/// What is stored for a `T` that has a value: optionals and converters are unwrapped.
template <class T>
using underlying_t = underlying<T>::type;

template <class T>
inline constexpr kind stored_kind = kind_of<underlying_t<T>>();

template <class T>
constexpr bool may_be_null() {
  if constexpr (has_converter<T>) {
    return may_be_null<stored_as<T>>();
  } else {
    return is_optional<T>;
  }
}

template <class T>
constexpr kind scalar_kind_of() {
  if (std::is_same_v<T, std::string>) return kind::string;
  if (std::is_same_v<T, bool>) return kind::boolean;
  if (std::is_integral_v<T> && sizeof(T) <= sizeof(std::int64_t)) {
    return std::is_signed_v<T> ? kind::signed_integer : kind::unsigned_integer;
  }
  if (std::is_same_v<T, float>) return kind::float32;
  if (std::is_same_v<T, double>) return kind::float64;
  if (std::is_same_v<T, decimal>) return kind::decimal;
  if (std::is_same_v<T, uuid>) return kind::uuid;
  if (std::is_same_v<T, bytes>) return kind::bytes;
  if (std::is_same_v<T, instant>) return kind::time;
  return kind::unsupported;
}

template <class Element>
constexpr kind container_of(kind container) {
  return kind_of<Element>() == kind::unsupported ? kind::unsupported : container;
}

template <class T>
constexpr kind kind_of() {
  // NOLINTNEXTLINE(bugprone-branch-clone): this refusal must come before all that follows.
  if constexpr (!std::is_default_constructible_v<T> || std::is_const_v<T>) {
    return kind::unsupported;
  } else if constexpr (has_converter<T>) {
    return container_of<stored_as<T>>(kind::converted);
  } else if constexpr (scalar_kind_of<T>() != kind::unsupported) {
    return scalar_kind_of<T>();
  } else if constexpr (described<T>) {
    return std::is_enum_v<T> ? kind::enumeration : kind::record;
  } else if constexpr (is_optional<T>) {
    // Nested empty optionals would have the same stored form.
    using element = T::value_type;
    return may_be_null<element>() ? kind::unsupported : container_of<element>(kind::optional);
  } else if constexpr (unique_container<T> && requires { typename T::mapped_type; }) {
    using key = T::key_type;
    return has_native_set(stored_kind<key>) && !may_be_null<key>()
               ? container_of<typename T::mapped_type>(kind::map)
               : kind::unsupported;
  } else if constexpr (unique_container<T>) {
    return container_of<typename T::value_type>(kind::set);
  } else if constexpr (sequence_container<T>) {
    return container_of<typename T::value_type>(kind::list);
  } else {
    return kind::unsupported;
  }
}

/// Whether the stored form of a `T` sorts as its values do. An enum's name does not.
template <class T>
constexpr bool has_value_order() {
  if constexpr (std::is_enum_v<T>) {
    return is_number(stored_kind<T>);
  } else if constexpr (has_converter<T>) {
    return has_value_order<stored_as<T>>();
  } else if constexpr (is_optional<T>) {
    return has_value_order<typename T::value_type>();
  } else if constexpr (kind_of<T>() == kind::record) {
    return []<auto... Fields>(members<Fields...>) {
      return (has_value_order<value_of<Fields>>() && ...);
    }(members_with<T, role::field>{});
  } else {
    return true;
  }
}

}  // namespace detail

/// A type that can be a field or a payload.
template <class T>
concept storable = detail::kind_of<T>() != detail::kind::unsupported;

}  // namespace trestle
