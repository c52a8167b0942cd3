#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "json/document.hpp"
#include "json/writer.hpp"

// The two kinds of attribute value in the queue table: integers and byte strings.
namespace trestle::dynamodb {

/// A value for `json::writer`. It refers to its bytes, which are written as a string if they are
/// text and otherwise as binary.
class attribute_value {
 public:
  attribute_value(std::int64_t number) : content_{number} {}
  attribute_value(std::string_view bytes) : content_{bytes} {}
  attribute_value(const std::string& bytes) : content_{bytes} {}
  /// A complete attribute value of any type.
  attribute_value(json::encoded value) : content_{value} {}

  void operator()(json::writer& out) const;

 private:
  std::variant<std::int64_t, std::string_view, json::encoded> content_;
};

/// Parses {"N":"12"}. Throws `errc::invalid_data` unless it is a 64-bit integer.
[[nodiscard]] std::int64_t parse_integer(json::value attribute);

/// These return zero, or an empty string, if `item` has no attribute `name`.
[[nodiscard]] std::int64_t read_integer(json::value item, std::string_view name);
[[nodiscard]] std::string read_bytes(json::value item, std::string_view name);

}  // namespace trestle::dynamodb
