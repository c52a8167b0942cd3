#include "backends/dynamodb/transport/aws_config.hpp"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <charconv>

#include "backends/dynamodb/transport/http_url.hpp"
#include "core/fail.hpp"

namespace trestle::dynamodb {
namespace {

constexpr std::string_view variable_prefix = "AWS_";

property_map read_environment() {
  property_map variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos) continue;
    if (text.starts_with(variable_prefix) || text.starts_with("HOME=")) {
      variables.emplace(text.substr(0, equals), trim_whitespace(text.substr(equals + 1)));
    }
  }
  return variables;
}

std::string get_account_home() {
  std::array<char, 4096> storage{};
  passwd entry{};
  passwd* found = nullptr;
  getpwuid_r(getuid(), &entry, storage.data(), storage.size(), &found);
  return found != nullptr ? found->pw_dir : "";
}

std::string get_property_name(std::string_view variable) {
  return to_lower_case(variable.substr(variable_prefix.size()));
}

}  // namespace

aws_config::aws_config(const optional_string& profile)
    : variables_{read_environment()},
      profile_{select_first(profile, select_first(get_variable("AWS_PROFILE"),
                                                  get_variable("AWS_DEFAULT_PROFILE")))
                   .value_or("default")},
      is_profile_explicit_{profile.has_value()} {
  read_files();
}

aws_config aws_config::reload_files() const {
  aws_config copy = *this;
  copy.read_files();
  return copy;
}

void aws_config::read_files() {
  const std::string credentials_path =
      expand_home(get_variable("AWS_SHARED_CREDENTIALS_FILE").value_or("~/.aws/credentials"));
  const std::string config_path =
      expand_home(get_variable("AWS_CONFIG_FILE").value_or("~/.aws/config"));
  shared_file credentials = read_shared_file(credentials_path);
  shared_file config = read_shared_file(config_path);

  const std::string section_name = "profile " + profile_;
  if (profile_ != "default" && !credentials.contains(profile_) && !config.contains(section_name)) {
    fail(errc::invalid_argument,
         "there is no AWS profile {}: neither as [NAME] in {} nor as [profile NAME] in {}",
         quote_excerpt(profile_), quote_excerpt(credentials_path), quote_excerpt(config_path));
  }
  credentials_section_ = credentials[profile_];
  config_section_ = config[section_name];
  if (profile_ == "default") config_section_.merge(config["default"]);

  if (const optional_string name = get_property("services")) {
    const auto found = config.find("services " + *name);
    if (found == config.end()) {
      fail(errc::invalid_argument,
           "the AWS profile {} has services = {}, but {} has no such section",
           quote_excerpt(profile_), quote_excerpt(*name), quote_excerpt(config_path));
    }
    services_ = found->second;
  }
}

optional_string aws_config::get_variable(std::string_view name) const {
  return find_property(variables_, name);
}

optional_string aws_config::get_property(std::string_view name) const {
  return select_first(find_property(credentials_section_, name),
                      find_property(config_section_, name));
}

optional_string aws_config::get_service_property(std::string_view service,
                                                 std::string_view name) const {
  return find_property(services_, fmt::format("{}.{}", service, name));
}

optional_string aws_config::get_string(std::string_view name) const {
  return select_first(get_variable(name), get_property(get_property_name(name)));
}

bool aws_config::get_flag(std::string_view name) const {
  const std::string text = to_lower_case(get_string(name).value_or("false"));
  if (text == "true" || text == "1") return true;
  if (text == "false" || text == "0") return false;
  fail(errc::invalid_argument, "{} (or {} in the profile) must be true or false, not {}", name,
       get_property_name(name), quote_excerpt(text));
}

std::optional<int> aws_config::get_integer(std::string_view name, int max_value) const {
  const optional_string digits = get_string(name);
  if (!digits) return std::nullopt;
  int result = 0;
  const char* const end = digits->data() + digits->size();
  if (std::from_chars(digits->data(), end, result).ptr != end || result < 1 || result > max_value) {
    fail(errc::invalid_argument,
         "{} (or {} in the profile) must be an integer from 1 to {}, not {}", name,
         get_property_name(name), max_value, quote_excerpt(*digits));
  }
  return result;
}

std::string aws_config::expand_home(const std::string& path) const {
  if (!path.starts_with("~/")) return path;
  const optional_string home = get_variable("HOME");
  return (home ? *home : get_account_home()) + path.substr(1);
}

optional_string find_property(const property_map& values, std::string_view name) {
  const auto found = values.find(name);
  if (found == values.end() || found->second.empty()) return std::nullopt;
  return found->second;
}

}  // namespace trestle::dynamodb
