#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace trestle::json {

[[nodiscard]] bool is_utf8(std::string_view text) noexcept;

// Base64 with the standard alphabet and padding.
[[nodiscard]] std::string to_base64(std::string_view data);
/// Empty if `text` is not valid Base64.
[[nodiscard]] std::optional<std::string> from_base64(std::string_view text);

}  // namespace trestle::json
