#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace trestle::dynamodb {

/// Names are in lower case. A property indented under another is named "outer.inner".
using property_map = std::map<std::string, std::string, std::less<>>;

/// The sections of an AWS config or credentials file, by name: "default", "profile dev".
using shared_file = std::map<std::string, property_map, std::less<>>;

/// A file that does not exist has no sections. Errors give a line's number and never its text.
[[nodiscard]] shared_file read_shared_file(const std::string& path);

/// A settings or token file without its byte order mark, or nothing if it does not exist.
[[nodiscard]] std::optional<std::string> read_text_file(const std::string& path);

[[nodiscard]] std::string_view trim_whitespace(std::string_view text);

}  // namespace trestle::dynamodb
