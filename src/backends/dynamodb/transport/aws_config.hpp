#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "backends/dynamodb/transport/shared_file.hpp"

namespace trestle::dynamodb {

using optional_string = std::optional<std::string>;

/// A snapshot of the AWS_ environment variables and the selected profile.
/// An empty value counts as unset.
class aws_config {
 public:
  /// Throws `error` if a shared file is malformed, or if a profile is named and does not exist.
  explicit aws_config(const optional_string& profile = {});

  /// Reads the shared files again, for the keys that other programs rotate in them.
  [[nodiscard]] aws_config reload_files() const;

  [[nodiscard]] optional_string get_variable(std::string_view name) const;
  /// From the profile in the credentials file, or else in the config file.
  [[nodiscard]] optional_string get_property(std::string_view name) const;
  /// From the `services` section that the profile names.
  [[nodiscard]] optional_string get_service_property(std::string_view service,
                                                     std::string_view name) const;

  // These three read the variable `name`, or else the property named like it: for AWS_CA_BUNDLE,
  // ca_bundle. The last two throw `error` for a value that is malformed.
  [[nodiscard]] optional_string get_string(std::string_view name) const;
  [[nodiscard]] bool get_flag(std::string_view name) const;
  [[nodiscard]] std::optional<int> get_integer(std::string_view name, int max_value) const;

  /// `path` with a leading ~/ replaced by the home directory.
  [[nodiscard]] std::string expand_home(const std::string& path) const;

  [[nodiscard]] const std::string& get_profile() const { return profile_; }
  /// Whether the URL names the profile, which then overrides credentials in the environment.
  [[nodiscard]] bool is_profile_explicit() const { return is_profile_explicit_; }
  [[nodiscard]] const property_map& get_credentials_section() const { return credentials_section_; }
  [[nodiscard]] const property_map& get_config_section() const { return config_section_; }

 private:
  void read_files();

  property_map variables_;
  std::string profile_;
  bool is_profile_explicit_;
  property_map credentials_section_;
  property_map config_section_;
  property_map services_;
};

/// The value of `name`, unless it is absent or empty.
[[nodiscard]] optional_string find_property(const property_map& values, std::string_view name);

/// `preferred` if it is set, or else `other`.
[[nodiscard]] inline optional_string select_first(optional_string preferred,
                                                  optional_string other) {
  return preferred ? std::move(preferred) : std::move(other);
}

}  // namespace trestle::dynamodb
