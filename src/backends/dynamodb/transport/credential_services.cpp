#include "backends/dynamodb/transport/credential_services.hpp"

#include <utility>
#include <vector>

#include "backends/dynamodb/transport/credential_json.hpp"
#include "backends/dynamodb/transport/response_classification.hpp"
#include "core/backoff.hpp"
#include "core/fail.hpp"
#include "json/document.hpp"
#include "protocol/error_codes.hpp"
#include "runtime/sleep.hpp"

namespace trestle::dynamodb {
namespace {

using namespace std::chrono_literals;

struct fetch_failure {
  std::string message;
  bool is_transient = false;
};

/// Quotes only an STS error, because another server's body could contain a secret.
fetch_failure describe_failure(const http_response& response) {
  if (response.transfer != transfer_status::completed) return {response.failure_message, true};
  const bool is_transient = response.status >= 500 || response.status == 429;
  try {
    const json::document document{response.body};
    const json::value sts_error = document.root()["Error"];
    const std::string_view code = sts_error["Code"].string();
    return {fmt::format("{}: {}", code, sts_error["Message"].string()),
            is_transient || code == "IDPCommunicationError" ||
                protocol::find_error(code).retry == protocol::retry_class::throttled};
  } catch (const error&) {
    return {fmt::format("HTTP status {}", response.status), is_transient};
  }
}

/// A server that issues credentials. Its requests are idempotent.
struct credential_service {
  std::string_view name;
  http_options http;
  std::chrono::seconds attempt_timeout = 5s;
  /// A token in the requests, which error messages must not contain.
  std::string secret = {};

  /// Returns the body of a successful response, or throws `error`.
  [[nodiscard]] std::string send_request(const ports::call_context& context, const http_url& url,
                                         http_method method,
                                         const std::vector<std::string>& headers,
                                         std::string_view body = {}) const {
    constexpr int max_attempts = 3;
    http_options bounded_http = http;
    bounded_http.max_response_size = std::size_t{1} << 20;
    for (int attempt = 1;; ++attempt) {
      http_response response = http_connection{url, bounded_http}.send_request(
          context.with_timeout(attempt_timeout), {method, headers, body});
      if (response.status == 200) return std::move(response.body);
      const fetch_failure failure = describe_failure(response);
      if (!failure.is_transient || attempt == max_attempts ||
          !sleep_for(context, get_backoff(attempt, 50ms, 1s))) {
        fail(failure.is_transient ? errc::unavailable : errc::access_denied,
             "{} at {} returned no credentials: {}", name, url.get_origin(),
             quote_without_secrets(failure.message, {secret}));
      }
    }
  }
};

/// A proxy would see the credentials, and cannot reach a link-local address.
http_options disable_proxy(http_options http) {
  http.uses_proxy = false;
  return http;
}

std::string read_token_file(const std::string& path) {
  const auto text = read_text_file(path);
  if (!text) fail(errc::access_denied, "the AWS token file {} does not exist", quote_excerpt(path));
  return std::string{trim_whitespace(*text)};
}

std::string make_token_header(std::string_view name, std::string_view token) {
  if (!is_valid_header_value(token)) {
    fail(errc::access_denied, "the token for the {} header contains a line break or is not ASCII",
         name);
  }
  return fmt::format("{}: {}", name, token);
}

http_url append_path(http_url base, std::string_view path) {
  if (!base.path.ends_with('/')) base.path += '/';
  base.path += path;
  return base;
}

std::string fetch_metadata_token(const ports::call_context& context,
                                 const credential_service& service, const http_url& endpoint) try {
  return service.send_request(context, append_path(endpoint, "latest/api/token"), http_method::put,
                              {"X-aws-ec2-metadata-token-ttl-seconds: 300"});
} catch (const error& failure) {
  // The most likely cause is that this machine is not an EC2 instance.
  fail(errc::access_denied, "no AWS credentials are in the environment or the profile, and {}",
       failure.cause());
}

}  // namespace

aws_credentials fetch_web_identity_credentials(const ports::call_context& context,
                                               const web_identity& identity,
                                               const http_options& http) {
  const credential_service sts{
      .name = "STS", .http = http, .secret = read_token_file(identity.token_file)};
  const std::string form = fmt::format(
      "Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn={}&RoleSessionName={}"
      "&WebIdentityToken={}",
      percent_encode(identity.role_arn), percent_encode(identity.session_name),
      percent_encode(sts.secret));
  const std::string body = sts.send_request(
      context, identity.sts_endpoint, http_method::post,
      {"Accept: application/json", "Content-Type: application/x-www-form-urlencoded"}, form);
  return parse_credentials(
      body, sts.name,
      {"AssumeRoleWithWebIdentityResponse", "AssumeRoleWithWebIdentityResult", "Credentials"});
}

aws_credentials fetch_container_credentials(const ports::call_context& context,
                                            const http_url& endpoint, const aws_config& config,
                                            const http_options& http) {
  const auto token_file = config.get_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
  const credential_service agent{
      .name = "the container agent",
      .http = disable_proxy(http),
      .secret = token_file ? read_token_file(*token_file)
                           : config.get_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN").value_or("")};
  std::vector<std::string> headers{"Accept: application/json"};
  if (!agent.secret.empty()) headers.push_back(make_token_header("Authorization", agent.secret));
  return parse_credentials(agent.send_request(context, endpoint, http_method::get, headers),
                           agent.name);
}

aws_credentials fetch_instance_credentials(const ports::call_context& context,
                                           const http_url& endpoint, const aws_config& config,
                                           const http_options& http) {
  credential_service metadata{
      .name = "the instance metadata service",
      .http = disable_proxy(http),
      .attempt_timeout = std::chrono::seconds{
          config.get_integer("AWS_METADATA_SERVICE_TIMEOUT", 3600).value_or(1)}};
  metadata.secret = trim_whitespace(fetch_metadata_token(context, metadata, endpoint));
  const std::vector headers{make_token_header("X-aws-ec2-metadata-token", metadata.secret)};
  const auto fetch_body = [&](const http_url& url) {
    return metadata.send_request(context, url, http_method::get, headers);
  };
  const http_url roles_url = append_path(endpoint, "latest/meta-data/iam/security-credentials/");
  const std::string role = percent_encode(trim_whitespace(fetch_body(roles_url)), "+=,@");
  return parse_credentials(fetch_body(append_path(roles_url, role)), metadata.name);
}

}  // namespace trestle::dynamodb
