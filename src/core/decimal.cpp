#include "trestle/decimal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ostream>
#include <utility>

#include "core/decimal_error.hpp"
#include "core/fail.hpp"

namespace trestle {
namespace {

__extension__ using wide = unsigned __int128;

constexpr auto powers_of_ten = [] {
  std::array<wide, decimal::max_digits + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

int digit_count(wide value) {
  return static_cast<int>(std::ranges::upper_bound(powers_of_ten, value) - powers_of_ten.begin());
}

[[noreturn]] void fail_too_precise() {
  throw decimal_range_error{decimal_range_error::limit::precision,
                            "a number may have at most 38 significant digits"};
}

wide times(wide left, wide right) {
  wide product = 0;
  if (__builtin_mul_overflow(left, right, &product)) fail_too_precise();
  return product;
}

wide shifted(wide value, std::int64_t places) {
  if (value == 0) return 0;
  if (places > decimal::max_digits) fail_too_precise();
  return times(value, powers_of_ten[static_cast<std::size_t>(places)]);
}

/// Removes a leading sign, and says whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

[[noreturn]] void fail_not_a_number(std::string_view text) {
  fail(errc::invalid_argument, "{} is not a number", quote_excerpt(text));
}

/// Reads "e-7". An absurd exponent is clamped to one that is still out of range.
std::int64_t parse_exponent(std::string_view rest, std::string_view whole) {
  if (rest.empty()) return 0;
  if (rest.front() != 'e' && rest.front() != 'E') fail_not_a_number(whole);
  rest.remove_prefix(1);
  const bool negative = take_sign(rest);
  if (rest.empty()) fail_not_a_number(whole);
  constexpr std::int64_t absurd = 1'000'000'000'000;
  std::int64_t exponent = 0;
  for (const char digit : rest) {
    if (digit < '0' || digit > '9') fail_not_a_number(whole);
    exponent = std::min(exponent * 10 + (digit - '0'), absurd);
  }
  return negative ? -exponent : exponent;
}

}  // namespace

decimal::decimal(bool negative, wide coefficient, std::int64_t exponent, std::int64_t scale) {
  constexpr std::int64_t widest_scale = max_digits - min_magnitude;
  scale_ = static_cast<std::int16_t>(std::clamp(scale, -widest_scale, widest_scale));
  if (coefficient == 0) return;
  for (; coefficient % 10 == 0; ++exponent) coefficient /= 10;
  const int digits = digit_count(coefficient);
  if (digits > max_digits) fail_too_precise();
  const std::int64_t magnitude = exponent + digits - 1;
  if (magnitude > max_magnitude) {
    throw decimal_range_error{decimal_range_error::limit::overflow,
                              "a number must be below 1E+126"};
  }
  if (magnitude < min_magnitude) {
    throw decimal_range_error{decimal_range_error::limit::underflow,
                              "a number other than zero must be at least 1E-130"};
  }
  coefficient_ = coefficient;
  exponent_ = static_cast<std::int16_t>(exponent);
  negative_ = negative;
}

decimal::decimal(std::string_view text) {
  std::string_view rest = text;
  const bool negative = take_sign(rest);
  wide coefficient = 0;
  std::int64_t zeros = 0;  // Read, but not yet multiplied in: they may be trailing.
  std::int64_t fraction_digits = 0;
  bool seen_digit = false;
  bool seen_point = false;
  for (; !rest.empty(); rest.remove_prefix(1)) {
    const char next = rest.front();
    if (next == '.' && !seen_point) {
      seen_point = true;
      continue;
    }
    if (next < '0' || next > '9') break;
    seen_digit = true;
    if (seen_point) ++fraction_digits;
    ++zeros;
    if (next == '0') continue;
    coefficient = shifted(coefficient, std::exchange(zeros, 0));
    if (coefficient >= powers_of_ten.back()) fail_too_precise();
    coefficient += static_cast<wide>(next - '0');
  }
  if (!seen_digit) fail_not_a_number(text);
  const std::int64_t scale = fraction_digits - parse_exponent(rest, text);
  *this = decimal{negative, coefficient, zeros - scale, scale};
}

decimal decimal::from_double(double value) {
  if (!std::isfinite(value)) fail(errc::invalid_argument, "{} cannot be stored", value);
  return decimal{fmt::to_string(value)};
}

std::string decimal::digits() const { return fmt::to_string(coefficient_); }

std::string decimal::to_string() const {
  const int places = std::max(0, int{scale_});
  std::string text = digits();
  const int zeros = coefficient_ == 0 ? 0 : exponent_ + places;
  text.append(static_cast<std::size_t>(zeros), '0');
  if (const auto fraction = static_cast<std::size_t>(places); fraction > 0) {
    if (text.size() <= fraction) text.insert(0, fraction + 1 - text.size(), '0');
    text.insert(text.size() - fraction, 1, '.');
  }
  if (negative_) text.insert(0, 1, '-');
  return text;
}

double decimal::to_double() const {
  const std::string text = to_string();
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

decimal decimal::normalized() const {
  decimal result = *this;
  result.scale_ = static_cast<std::int16_t>(std::max(0, -exponent_));
  return result;
}

decimal decimal::operator-() const {
  decimal result = *this;
  result.negative_ = !negative_ && coefficient_ != 0;
  return result;
}

decimal& decimal::operator+=(const decimal& other) {
  const int scale = std::max(scale_, other.scale_);
  if (coefficient_ == 0 || other.coefficient_ == 0) {
    const decimal& sum = coefficient_ == 0 ? other : *this;
    return *this = decimal{sum.negative_, sum.coefficient_, sum.exponent_, scale};
  }
  const int exponent = std::min(exponent_, other.exponent_);
  const wide left = shifted(coefficient_, exponent_ - exponent);
  const wide right = shifted(other.coefficient_, other.exponent_ - exponent);
  if (negative_ != other.negative_) {
    return *this = left >= right ? decimal{negative_, left - right, exponent, scale}
                                 : decimal{other.negative_, right - left, exponent, scale};
  }
  wide sum = 0;
  if (__builtin_add_overflow(left, right, &sum)) fail_too_precise();
  return *this = decimal{negative_, sum, exponent, scale};
}

decimal& decimal::operator*=(const decimal& other) {
  wide left = coefficient_;
  wide right = other.coefficient_;
  int exponent = exponent_ + other.exponent_;
  // Take out the product's trailing zeros first, so that only a result that is too long overflows.
  const auto take_tens = [&](wide& twos, wide& fives) {
    for (; twos != 0 && fives != 0 && twos % 2 == 0 && fives % 5 == 0; ++exponent) {
      twos /= 2;
      fives /= 5;
    }
  };
  take_tens(left, right);
  take_tens(right, left);
  return *this = decimal{negative_ != other.negative_, times(left, right), exponent,
                         scale_ + other.scale_};
}

std::weak_ordering decimal::compare(const decimal& other) const noexcept {
  if (negative_ != other.negative_) return other.negative_ <=> negative_;
  if (coefficient_ == 0 || other.coefficient_ == 0) return coefficient_ <=> other.coefficient_;
  const auto size = [](const decimal& value) {
    const int digits = digit_count(value.coefficient_);
    return std::pair{
        value.exponent_ + digits,
        value.coefficient_ * powers_of_ten[static_cast<std::size_t>(max_digits - digits)]};
  };
  return negative_ ? size(other) <=> size(*this) : size(*this) <=> size(other);
}

std::ostream& operator<<(std::ostream& out, const decimal& value) {
  return out << value.to_string();
}

}  // namespace trestle
