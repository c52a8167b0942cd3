#pragma once

#include <string>
#include <string_view>

namespace trestle::dynamodb {

/// An http or https URL, as libcurl parses it.
struct http_url {
  /// Throws `error`, which names `setting_name` but does not quote `text`.
  [[nodiscard]] static http_url parse(const std::string& text, std::string_view setting_name);

  /// The scheme and authority, which are safe to put in a message.
  [[nodiscard]] std::string get_origin() const;
  [[nodiscard]] std::string to_string() const;

  bool uses_tls = true;
  /// In lower case. An IPv6 address has brackets.
  std::string host = {};
  /// The Host header: includes the port unless it is the scheme's default.
  std::string authority = {};
  /// Percent-encoded, and starting with '/'.
  std::string path = {};
  std::string query = {};
};

/// Percent-encodes all but letters, digits, "-._~" and `safe_characters`.
[[nodiscard]] std::string percent_encode(std::string_view text,
                                         std::string_view safe_characters = {});

/// Whether `text` has only visible ASCII and spaces, and so cannot terminate a header.
[[nodiscard]] bool is_valid_header_value(std::string_view text);

[[nodiscard]] std::string to_lower_case(std::string_view text);

}  // namespace trestle::dynamodb
