#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>

#include "trestle/bytes.hpp"
#include "trestle/json.hpp"

namespace trestle {

/// Turns a job's value into its payload and back. Strings and bytes are stored as they are, and any
/// other storable type as plain JSON. Specialise it, with the same two functions, for a type or a
/// format of your own. `decode` throws if the payload is not a `T`.
template <class T>
struct serializer {
  static std::string encode(const T& value)
    requires storable<T>
  {
    return to_json(value);
  }
  static T decode(std::string_view payload)
    requires storable<T>
  {
    return from_json<T>(payload);
  }
};

template <>
struct serializer<std::string> {
  static std::string encode(const std::string& value) { return value; }
  static std::string decode(std::string_view payload) { return std::string{payload}; }
};

template <>
struct serializer<bytes> {
  static std::string encode(const bytes& value) {
    return std::string{std::string_view{reinterpret_cast<const char*>(value.data()), value.size()}};
  }
  static bytes decode(std::string_view payload) {
    const auto* const first = reinterpret_cast<const std::byte*>(payload.data());
    return {first, first + payload.size()};
  }
};

template <class T>
concept serializable = requires(const T& value, std::string_view payload) {
  { serializer<T>::encode(value) } -> std::convertible_to<std::string>;
  { serializer<T>::decode(payload) } -> std::convertible_to<T>;
};

}  // namespace trestle
