#include "backends/dynamodb/transport/credential_json.hpp"

#include <algorithm>
#include <ctime>
#include <optional>

#include "core/fail.hpp"
#include "core/time_text.hpp"
#include "json/document.hpp"

namespace trestle::dynamodb {
namespace {

std::optional<json::value> find_non_null(const json::value& object, std::string_view name) {
  const auto found = object.find(name);
  return found && found->type() != json::value::kind::null ? found : std::nullopt;
}

/// STS gives seconds since 1970, and the others give text.
double parse_epoch_seconds(const json::value& time) {
  if (time.type() == json::value::kind::number) return time.number();
  const auto parsed = parse_time(time.string());
  if (!parsed) fail(errc::invalid_data, "Expiration is not a time such as 2030-01-31T12:00:00Z");
  return static_cast<double>(parsed->seconds.time_since_epoch().count());
}

std::chrono::system_clock::time_point parse_expiry_time(const json::value& time) {
  // "Never" is often written as the year 9999, which the system clock cannot hold.
  constexpr double max_epoch_seconds = 9e9;
  return std::chrono::system_clock::from_time_t(
      static_cast<std::time_t>(std::clamp(parse_epoch_seconds(time), 0.0, max_epoch_seconds)));
}

}  // namespace

aws_credentials parse_credentials(std::string_view text, std::string_view source_name,
                                  std::initializer_list<std::string_view> path) try {
  const json::document parsed{text};
  json::value object = parsed.root();
  for (const std::string_view name : path) object = object[name];
  if (const auto version = object.find("Version"); version && version->text() != "1") {
    fail(errc::invalid_data, "Version is not 1");
  }
  aws_credentials credentials{.access_key_id = std::string{object["AccessKeyId"].string()},
                              .secret_access_key = std::string{object["SecretAccessKey"].string()}};
  for (const std::string_view name : {"Token", "SessionToken"}) {
    if (const auto token = find_non_null(object, name)) credentials.session_token = token->string();
  }
  if (const auto time = find_non_null(object, "Expiration"))
    credentials.expires = parse_expiry_time(*time);
  return credentials;
} catch (const error& malformed) {
  fail(errc::access_denied, "{} returned no usable credentials: {}", source_name,
       malformed.cause());
}

}  // namespace trestle::dynamodb
