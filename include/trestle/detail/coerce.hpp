#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "trestle/detail/type_of.hpp"

// Turns a caller's argument into a field's type, without ever changing its meaning.
namespace trestle::detail {

template <class T>
struct without_optional {
  using type = T;
};
template <class T>
struct without_optional<std::optional<T>> {
  using type = T;
};
template <class T>
using present_t = without_optional<T>::type;

template <class Value, class Argument>
constexpr bool accepts() {
  using given = std::remove_cvref_t<Argument>;
  if constexpr (std::is_same_v<Value, given>) {
    return true;
  } else if constexpr (is_optional<Value>) {
    return std::is_same_v<given, std::nullopt_t> || accepts<typename Value::value_type, Argument>();
  } else if constexpr (std::is_same_v<Value, bool> || std::is_same_v<given, bool> ||
                       std::is_same_v<given, char> || std::is_null_pointer_v<given>) {
    return false;
  } else if constexpr (std::is_integral_v<Value>) {
    return std::is_integral_v<given>;
  } else if constexpr (std::is_floating_point_v<Value>) {
    return std::is_arithmetic_v<given>;
  } else if constexpr (std::is_same_v<Value, std::string>) {
    return std::is_convertible_v<Argument, std::string_view>;
  } else {
    return std::is_convertible_v<Argument, Value>;
  }
}

/// Expects `accepts<Value, Argument>()`, which the caller asserts in its own words.
template <class Value, class Argument>
Value coerce(Argument&& argument) {
  using given = std::remove_cvref_t<Argument>;
  if constexpr (!accepts<Value, Argument>()) {
    return Value();
  } else if constexpr (std::is_same_v<Value, given> || std::is_same_v<given, std::nullopt_t>) {
    return std::forward<Argument>(argument);
  } else if constexpr (is_optional<Value>) {
    return coerce<typename Value::value_type>(std::forward<Argument>(argument));
  } else if constexpr (std::is_integral_v<Value>) {
    const auto value = static_cast<Value>(argument);
    if (std::cmp_not_equal(+value, +argument)) {
      refuse_value("the number " + std::to_string(argument) + " does not fit the field's type");
    }
    return value;
  } else {
    return static_cast<Value>(std::forward<Argument>(argument));
  }
}

template <class Value, class Argument>
Value convert_field_value(Argument&& argument) {
  static_assert(accepts<Value, Argument>(), "trestle: this value does not have the field's type");
  return coerce<Value>(std::forward<Argument>(argument));
}

template <class Value, class Argument>
operand make_field_operand(Argument&& argument) {
  return make_operand(convert_field_value<Value>(std::forward<Argument>(argument)));
}

}  // namespace trestle::detail
