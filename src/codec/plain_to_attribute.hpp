#pragma once

#include <string>
#include <string_view>

namespace trestle::codec {

/// Rewrites plain JSON as an attribute value, so that one reader serves both. Numbers keep their
/// digits, which a parsed tree would round. Throws `error` for anything but one JSON value.
[[nodiscard]] std::string convert_plain_to_attribute(std::string_view text);

}  // namespace trestle::codec
