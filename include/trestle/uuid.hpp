#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace trestle {

/// A 128-bit identifier, all zero by default.
struct uuid {
  std::array<std::uint8_t, 16> octets{};

  /// A version 4 identifier from the system's secure generator.
  [[nodiscard]] static uuid random();
  /// Reads the 8-4-4-4-12 form in either case; throws `error` on anything else.
  [[nodiscard]] static uuid parse(std::string_view text);
  /// The 8-4-4-4-12 form in lower case.
  [[nodiscard]] std::string to_string() const;

  friend auto operator<=>(const uuid&, const uuid&) = default;
};

}  // namespace trestle
