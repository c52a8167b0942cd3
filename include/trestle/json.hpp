#pragma once

#include <string>
#include <string_view>

#include "trestle/detail/type_of.hpp"

namespace trestle {
namespace detail {
[[nodiscard]] std::string write_json(const type_info& type, const void* value);
void read_json(const type_info& type, void* value, std::string_view text);
}  // namespace detail

/// Plain JSON under the stored field names. Numbers are exact, enums are names, times are RFC 3339,
/// bytes are base64, and an empty optional is null. Throws `error` for what JSON cannot hold.
template <class T>
[[nodiscard]] std::string to_json(const T& value) {
  return detail::write_json(detail::type_of<T>(), &value);
}

/// Reads what `to_json` writes, ignoring unknown members. Throws `error`, naming the field, for
/// JSON that does not fit.
template <class T>
[[nodiscard]] T from_json(std::string_view text) {
  auto value = T();
  detail::read_json(detail::type_of<T>(), &value, text);
  return value;
}

}  // namespace trestle
