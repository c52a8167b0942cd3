#include "protocol/expressions/number.hpp"

#include <algorithm>

#include "core/decimal_error.hpp"
#include "protocol/expressions/refusal.hpp"
#include "trestle/decimal.hpp"

namespace trestle::expressions {
namespace {

bool is_normalised_integer(std::string_view text) {
  if (text == "0") return true;
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && text.size() <= decimal::max_digits && text.front() != '0' &&
         std::ranges::all_of(text, [](char next) { return next >= '0' && next <= '9'; });
}

[[noreturn]] void refuse_out_of_range(decimal_range_error::limit exceeded) {
  if (exceeded == decimal_range_error::limit::precision) {
    refuse("Attempting to store more than 38 significant digits in a Number");
  }
  const bool is_overflow = exceeded == decimal_range_error::limit::overflow;
  refuse("Number {}. Attempting to store a number with magnitude {} than supported range",
         is_overflow ? "overflow" : "underflow", is_overflow ? "larger" : "smaller");
}

/// Returns the normalised result of `compute`, and converts its errors to DynamoDB's messages.
std::string compute_number(std::string_view input, const auto& compute) {
  try {
    return compute().normalized().to_string();
  } catch (const decimal_range_error& range_error) {
    refuse_out_of_range(range_error.get_exceeded_limit());
  } catch (const error&) {
    refuse("The parameter cannot be converted to a numeric value{}{}", input.empty() ? "" : ": ",
           input);
  }
}

}  // namespace

std::string normalise_number(std::string_view text) {
  if (is_normalised_integer(text)) return std::string{text};
  return compute_number(text, [&] { return decimal{text}; });
}

std::string add_numbers(std::string_view left, std::string_view right) {
  return compute_number(left, [&] { return decimal{left} + decimal{right}; });
}

std::string subtract_numbers(std::string_view left, std::string_view right) {
  return compute_number(left, [&] { return decimal{left} - decimal{right}; });
}

// One byte of exponent, one for each pair of digits counted from the point, and one for a minus.
std::size_t get_number_size(std::string_view normalised) {
  const std::size_t first = normalised.find_first_not_of("-0.");
  if (first == std::string_view::npos) return 1;
  const std::size_t point = std::min(normalised.find('.'), normalised.size());
  const auto get_pair_index = [point](std::size_t position) {
    constexpr std::size_t even_bias = 256;
    return (even_bias + position - point - (position > point ? 1 : 0)) / 2;
  };
  const std::size_t pairs =
      get_pair_index(normalised.find_last_not_of("0.")) - get_pair_index(first) + 1;
  constexpr std::size_t max_size = 21;
  return std::min(max_size, 1 + pairs + (normalised.front() == '-' ? 1 : 0));
}

}  // namespace trestle::expressions
