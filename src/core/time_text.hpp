#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "trestle/detail/type_info.hpp"

namespace trestle {

using detail::instant;

/// Appends 2024-02-29T12:00:00.000000000Z, with as many fraction digits as asked, up to nine.
/// Throws `error` outside the years 0 to 9999.
void append_time(std::string& out, instant time, int fraction_digits = 9);

/// Reads RFC 3339: any number of fraction digits up to nine, then Z or an offset.
[[nodiscard]] std::optional<instant> parse_time(std::string_view text);

}  // namespace trestle
