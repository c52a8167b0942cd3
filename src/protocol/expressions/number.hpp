#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Numbers as DynamoDB returns them: no exponent, no plus sign, and no redundant zero.
// Text that is not a number, or is out of range, is refused.
namespace trestle::expressions {

[[nodiscard]] std::string normalise_number(std::string_view text);
[[nodiscard]] std::string add_numbers(std::string_view left, std::string_view right);
[[nodiscard]] std::string subtract_numbers(std::string_view left, std::string_view right);
[[nodiscard]] std::size_t get_number_size(std::string_view normalised);

}  // namespace trestle::expressions
