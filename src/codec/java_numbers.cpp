#include "codec/java_numbers.hpp"

#include <fmt/format.h>

namespace trestle::codec {

void append_java_float(std::string& out, bool negative, const decimal& magnitude) {
  if (negative) out += '-';
  const std::string digits = magnitude.digits();
  const int power = magnitude.exponent() + static_cast<int>(digits.size()) - 1;
  if (power >= -3 && power < 7) {
    out += magnitude.normalized().to_string();
    if (magnitude.exponent() >= 0) out += ".0";
  } else {
    out +=
        fmt::format("{}.{}E{}", digits.front(), digits.size() > 1 ? digits.substr(1) : "0", power);
  }
}

std::string format_java_decimal(const decimal& value) {
  std::string unscaled = value.digits();
  const int zeros = value == 0 ? 0 : value.exponent() + value.scale();
  unscaled.append(static_cast<std::size_t>(zeros), '0');
  const int power = static_cast<int>(unscaled.size()) - 1 - value.scale();
  if (value.scale() >= 0 && power >= -6) return value.to_string();
  if (unscaled.size() > 1) unscaled.insert(1, 1, '.');
  return fmt::format("{}{}E{:+}", value.is_negative() ? "-" : "", unscaled, power);
}

}  // namespace trestle::codec
