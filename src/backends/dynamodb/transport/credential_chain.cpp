#include "backends/dynamodb/transport/credential_chain.hpp"

#include <exception>
#include <optional>
#include <utility>

#include "backends/dynamodb/transport/credential_process.hpp"
#include "backends/dynamodb/transport/credential_services.hpp"
#include "backends/dynamodb/transport/endpoints.hpp"
#include "core/fail.hpp"

namespace trestle::dynamodb {
namespace {

aws_credentials read_environment_keys(const aws_config& config) {
  const auto secret = config.get_variable("AWS_SECRET_ACCESS_KEY");
  if (!secret) fail(errc::access_denied, "AWS_ACCESS_KEY_ID is set without AWS_SECRET_ACCESS_KEY");
  return {.access_key_id = config.get_variable("AWS_ACCESS_KEY_ID").value_or(""),
          .secret_access_key = *secret,
          .session_token = config.get_variable("AWS_SESSION_TOKEN").value_or("")};
}

bool has_keys(const property_map& section) {
  return find_property(section, "aws_access_key_id").has_value();
}

aws_credentials read_profile_keys(const property_map& section, std::string_view profile) {
  const auto id = find_property(section, "aws_access_key_id");
  const auto secret = find_property(section, "aws_secret_access_key");
  if (!id || !secret) {
    fail(errc::access_denied, "the AWS profile {} lacks {}", quote_excerpt(profile),
         id ? "aws_secret_access_key" : "aws_access_key_id");
  }
  return {.access_key_id = *id,
          .secret_access_key = *secret,
          .session_token = find_property(section, "aws_session_token").value_or("")};
}

class credential_chain {
 public:
  credential_chain(aws_config config, std::string region, http_options http)
      : config_{std::move(config)}, region_{std::move(region)}, http_{std::move(http)} {}

  aws_credentials operator()(const ports::call_context& context) const {
    if (get_identity_variable("AWS_ACCESS_KEY_ID")) return read_environment_keys(config_);
    if (config_.get_property("role_arn") && !config_.get_property("web_identity_token_file")) {
      return run_aws_cli(context, config_, region_);
    }
    if (const auto identity = find_web_identity()) {
      return fetch_web_identity_credentials(context, *identity, http_);
    }
    if (auto credentials = fetch_from_profile(context)) return std::move(*credentials);
    if (const auto endpoint = find_container_endpoint(config_)) {
      return fetch_container_credentials(context, *endpoint, config_, http_);
    }
    if (const auto endpoint = find_metadata_endpoint(config_)) {
      return fetch_instance_credentials(context, *endpoint, config_, http_);
    }
    fail(errc::access_denied,
         "no AWS credentials are in the environment or the profile {}, and "
         "AWS_EC2_METADATA_DISABLED is set",
         quote_excerpt(config_.get_profile()));
  }

 private:
  /// A profile that the URL names overrides the variables that select an identity.
  [[nodiscard]] optional_string get_identity_variable(std::string_view name) const {
    return config_.is_profile_explicit() ? std::nullopt : config_.get_variable(name);
  }

  [[nodiscard]] std::optional<web_identity> find_web_identity() const {
    const auto get_setting = [&](std::string_view variable, std::string_view property) {
      return select_first(get_identity_variable(variable), config_.get_property(property));
    };
    const auto token_file = get_setting("AWS_WEB_IDENTITY_TOKEN_FILE", "web_identity_token_file");
    if (!token_file) return std::nullopt;
    const auto role_arn = get_setting("AWS_ROLE_ARN", "role_arn");
    if (!role_arn) {
      fail(errc::access_denied, "a web identity token file needs AWS_ROLE_ARN, or role_arn");
    }
    return web_identity{
        .sts_endpoint = find_endpoint(config_, "sts", region_),
        .token_file = config_.expand_home(*token_file),
        .role_arn = *role_arn,
        .session_name =
            get_setting("AWS_ROLE_SESSION_NAME", "role_session_name").value_or("trestle")};
  }

  [[nodiscard]] std::optional<aws_credentials> fetch_from_profile(
      const ports::call_context& context) const {
    const std::string& profile = config_.get_profile();
    const auto command = config_.get_property("credential_process");
    if (config_.get_property("sso_session") || config_.get_property("sso_start_url")) {
      // Some login tools add a credential_process to SSO profiles, and then need no AWS CLI.
      return command ? run_credential_process(context, *command)
                     : run_aws_cli(context, config_, region_);
    }
    if (has_keys(config_.get_credentials_section())) {
      return read_profile_keys(config_.reload_files().get_credentials_section(), profile);
    }
    if (command) return run_credential_process(context, *command);
    if (config_.get_property("login_session")) return run_aws_cli(context, config_, region_);
    if (has_keys(config_.get_config_section())) {
      return read_profile_keys(config_.reload_files().get_config_section(), profile);
    }
    return std::nullopt;
  }

  aws_config config_;
  std::string region_;
  http_options http_;
};

}  // namespace

credential_source make_credential_chain(aws_config config, std::string region, http_options http) {
  return credential_chain{std::move(config), std::move(region), std::move(http)};
}

credential_source wrap_credential_provider(std::function<aws_credentials()> provider) {
  return [provider = std::move(provider)](const ports::call_context& /*context*/) {
    try {
      return provider();
    } catch (const error&) {
      throw;
    } catch (const std::exception&) {
      // Its message may contain a secret.
      std::throw_with_nested(
          error{errc::access_denied, "options.credentials threw the exception nested in this one"});
    }
  };
}

}  // namespace trestle::dynamodb
