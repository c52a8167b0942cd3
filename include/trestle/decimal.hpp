#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

namespace trestle {

/// An exact number with DynamoDB's range: up to 38 significant digits, and zero or a magnitude
/// from 1E-130 to below 1E+126. Nothing is ever rounded: a result that does not fit throws `error`.
///
/// 1.50 equals 1.5. It prints as it was written, but a database returns it as 1.5.
class decimal {
 public:
  static constexpr int max_digits = 38;
  static constexpr int min_magnitude = -130;
  static constexpr int max_magnitude = 125;

  constexpr decimal() = default;
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  decimal(Integer value)
      : decimal{value < 0, value < 0 ? -static_cast<wide>(value) : static_cast<wide>(value), 0, 0} {
  }
  /// Reads text such as "-12.50" or "1e-7".
  explicit decimal(std::string_view text);
  /// The shortest decimal that converts back to `value`, so 0.1 gives exactly 0.1.
  [[nodiscard]] static decimal from_double(double value);

  /// Positional notation, never an exponent.
  [[nodiscard]] std::string to_string() const;
  /// The nearest double.
  [[nodiscard]] double to_double() const;
  /// The same value without trailing zeros after the point.
  [[nodiscard]] decimal normalized() const;

  [[nodiscard]] bool is_negative() const noexcept { return negative_; }
  /// The significant digits, without leading or trailing zeros; "0" for zero.
  [[nodiscard]] std::string digits() const;
  /// The value is `digits()` times ten to this power.
  [[nodiscard]] int exponent() const noexcept { return exponent_; }
  /// How many digits were written after the point: 2 for 1.50, and -3 for 1E+3.
  [[nodiscard]] int scale() const noexcept { return scale_; }

  decimal operator-() const;
  decimal& operator+=(const decimal& other);
  decimal& operator-=(const decimal& other) { return *this += -other; }
  decimal& operator*=(const decimal& other);
  friend decimal operator+(decimal left, const decimal& right) { return left += right; }
  friend decimal operator-(decimal left, const decimal& right) { return left -= right; }
  friend decimal operator*(decimal left, const decimal& right) { return left *= right; }

  friend bool operator==(const decimal& left, const decimal& right) noexcept {
    return left.coefficient_ == right.coefficient_ && left.exponent_ == right.exponent_ &&
           left.negative_ == right.negative_;
  }
  friend std::weak_ordering operator<=>(const decimal& left, const decimal& right) noexcept {
    return left.compare(right);
  }
  friend std::ostream& operator<<(std::ostream& out, const decimal& value);

 private:
  __extension__ using wide = unsigned __int128;

  decimal(bool negative, wide coefficient, std::int64_t exponent, std::int64_t scale);
  [[nodiscard]] std::weak_ordering compare(const decimal& other) const noexcept;

  wide coefficient_ = 0;  // Has no trailing zero.
  std::int16_t exponent_ = 0;
  std::int16_t scale_ = 0;
  bool negative_ = false;
};

}  // namespace trestle
