#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trestle {

/// A database URL: `scheme:path?name=value`, or `scheme://user:password@host:port/path?name=value`.
/// Errors name the part that is wrong and never quote the URL, which may hold a password.
class url {
 public:
  explicit url(std::string_view text);

  /// Each `take_` function consumes a parameter, and throws `error` if its value has the wrong
  /// form.
  [[nodiscard]] std::optional<std::string> take_parameter(std::string_view name);
  [[nodiscard]] std::optional<std::int64_t> take_integer(std::string_view name,
                                                         std::int64_t min_value,
                                                         std::int64_t max_value);
  /// A whole number with a unit: ms, s, min or h.
  [[nodiscard]] std::optional<std::chrono::milliseconds> take_duration(std::string_view name);
  /// A duration that must not be zero.
  [[nodiscard]] std::chrono::milliseconds take_period(std::string_view name,
                                                      std::chrono::milliseconds default_value);
  /// Throws `error` if a parameter has not been taken, listing those that were requested.
  void reject_unknown_parameters() const;

  // All percent-decoded, and empty when absent.
  std::string scheme;  ///< In lower case.
  std::string user;
  std::string password;
  std::string host;  ///< An IPv6 address has no brackets.
  std::optional<std::uint16_t> port;
  std::string path;  ///< After a host, it starts with '/'.

 private:
  void parse_authority(std::string_view authority);
  void parse_parameters(std::string_view query);

  std::map<std::string, std::string, std::less<>> parameters_;
  std::vector<std::string> known_;
};

}  // namespace trestle
