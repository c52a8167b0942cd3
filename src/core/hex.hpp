#pragma once

#include <string_view>

namespace trestle {

/// Appends `byte` to `output` as two lower-case hexadecimal digits.
template <class Text>
void append_hex(Text& output, unsigned char byte) {
  constexpr std::string_view digits = "0123456789abcdef";
  output += digits[byte >> 4];
  output += digits[byte & 0x0f];
}

}  // namespace trestle
