#include "backends/dynamodb/transport/credential_process.hpp"

#include <cstdlib>
#include <system_error>
#include <vector>

#include "backends/dynamodb/transport/credential_json.hpp"
#include "backends/dynamodb/transport/endpoints.hpp"
#include "backends/dynamodb/transport/subprocess.hpp"
#include "core/fail.hpp"

namespace trestle::dynamodb {
namespace {

/// Lists the profiles for which ancestors of this process are running the AWS CLI.
constexpr const char* profile_chain_variable = "TRESTLE_AWS_CLI_PROFILES";

constexpr std::string_view aws_cli_requirement =
    "install AWS CLI 2.9 or later as the first `aws` on PATH";

}  // namespace

aws_credentials run_credential_process(const ports::call_context& context,
                                       const std::string& command) {
  constexpr std::string_view name = "credential_process";
  const auto result = run_subprocess(context, name, {"/bin/sh", "-c", command});
  if (!result) fail(errc::unavailable, "cannot run {}: {}", name, result.error().message());
  if (result->exit_status != 0) {
    fail(errc::access_denied, "{} failed with exit status {}", name, result->exit_status);
  }
  return parse_credentials(result->output, name);
}

aws_credentials run_aws_cli(const ports::call_context& context, const aws_config& config,
                            const std::string& region) {
  const std::string& profile = config.get_profile();
  const std::string name =
      fmt::format("`aws configure export-credentials` for the profile {}", quote_excerpt(profile));

  const char* const inherited_chain = std::getenv(profile_chain_variable);
  const std::string profile_chain = inherited_chain != nullptr ? inherited_chain : "";
  const std::string chain_entry = fmt::format("[{}]", profile);
  if (profile_chain.contains(chain_entry)) {
    fail(errc::access_denied, "{} is recursive: it ran this program, which needs the same profile",
         name);
  }

  std::vector<std::string> arguments{"aws", "configure", "export-credentials", "--format=process",
                                     "--profile=" + profile};
  if (!find_configured_region(config)) arguments.push_back("--region=" + region);
  const auto result =
      run_subprocess(context, name, arguments,
                     {fmt::format("{}={}{}", profile_chain_variable, profile_chain, chain_entry),
                      "AWS_CLI_AUTO_PROMPT=off"});
  if (!result && result.error() == std::errc::no_such_file_or_directory) {
    fail(errc::unsupported, "cannot run {}: the AWS CLI was not found; {}", name,
         aws_cli_requirement);
  }
  if (!result) fail(errc::unavailable, "cannot run {}: {}", name, result.error().message());

  // The exit statuses of a usage error, in versions 1 and 2 of the AWS CLI.
  if (result->exit_status == 2 || result->exit_status == 252) {
    fail(errc::unsupported, "{} failed with exit status {}: this AWS CLI is too old; {}", name,
         result->exit_status, aws_cli_requirement);
  }
  if (result->exit_status != 0) {
    fail(errc::access_denied,
         "{} failed with exit status {} and wrote the cause to standard error; if an SSO session "
         "has expired, run `aws sso login`",
         name, result->exit_status);
  }
  return parse_credentials(result->output, name);
}

}  // namespace trestle::dynamodb
