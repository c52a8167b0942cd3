// Profiles whose credentials come from `aws configure export-credentials`.
#include <fmt/format.h>

#include <filesystem>

#include "aws_environment.hpp"

namespace trestle::testing {
namespace {

class aws_cli : public aws_environment {
 protected:
  aws_cli() {
    write_file(".aws/credentials",
               "[source]\naws_access_key_id = SOURCE\naws_secret_access_key = private-key\n");
    write_file(".aws/config",
               "[profile role]\nrole_arn = arn:aws:iam::123456789012:role/orders\n"
               "source_profile = source\n"
               "[profile sso]\nsso_start_url = https://portal.invalid/start\nregion = eu-north-1\n"
               "sso_region = eu-west-1\nsso_account_id = 123456789012\nsso_role_name = orders\n"
               "[profile -a;b]\nsso_session = work\n"
               "[profile console]\nlogin_session = someone\n");
  }

  std::string get_signing_key_id(const std::string& parameters) {
    std::ignore = open_client(parameters)->call(read_request);
    return get_access_key_id(server.get_requests().back());
  }

  /// Makes a shell script the only program on PATH.
  void install_stand_in(std::string_view script) {
    std::filesystem::permissions(write_file("bin/aws", fmt::format("#!/bin/sh\n{}\n", script)),
                                 std::filesystem::perms::owner_all);
    set_variable("PATH", home.path() / "bin");
  }

  /// Selects the system's AWS CLI, and directs its STS and SSO clients to `issuer`.
  void use_system_cli() {
    set_variable("PATH", "/usr/bin:/bin");
    // Version 2.9 has no AWS_ENDPOINT_URL, but loads endpoint rules from AWS_DATA_PATH.
    const std::string rules =
        fmt::format(R"({{"version":"1.0","parameters":{{}},"rules":[)"
                    R"({{"type":"endpoint","conditions":[],"endpoint":{{"url":"{}"}}}}]}})",
                    issuer.get_url());
    write_file("models/sts/2011-06-15/endpoint-rule-set-1.json", rules);
    write_file("models/sso/2019-06-10/endpoint-rule-set-1.json", rules);
    set_variable("AWS_DATA_PATH", home.path() / "models");
    // If a version ignored the rules, its HTTPS request would fail on loopback.
    set_variable("https_proxy", refusing_proxy.get_url());
  }

  mock_server issuer;
  closed_port refusing_proxy;
};

TEST_F(aws_cli, assumes_a_role_with_a_source_profile) {
  use_system_cli();
  issuer.set_responses(
      {{.body = "<AssumeRoleResponse><AssumeRoleResult><Credentials>"
                "<AccessKeyId>FROMROLE</AccessKeyId><SecretAccessKey>private</SecretAccessKey>"
                "<SessionToken>token</SessionToken><Expiration>2200-01-01T00:00:00Z</Expiration>"
                "</Credentials></AssumeRoleResult></AssumeRoleResponse>"}});
  set_keys();  // The profile in the URL overrides them.
  EXPECT_EQ(get_signing_key_id("&profile=role&timeout=2min"), "FROMROLE");
  EXPECT_EQ(server.get_requests().back().headers.at("x-amz-security-token"), "token");
  const recorded_request request = issuer.get_requests().at(0);
  EXPECT_EQ(request.form.at("RoleArn"), "arn:aws:iam::123456789012:role/orders");
  EXPECT_EQ(get_access_key_id(request), "SOURCE");
}

TEST_F(aws_cli, uses_an_sso_session_after_login) {
  use_system_cli();
  set_variable("AWS_PROFILE", "sso");
  EXPECT_FAILS(get_signing_key_id("&timeout=2min"), access_denied, "\"sso\"", "aws sso login");
  // What `aws sso login` stores. The file name is the SHA-1 of the start URL.
  write_file(".aws/sso/cache/c3aabc6d5ba3272d65da34317bdeaf24c1b00c61.json",
             R"({"accessToken":"login-token","expiresAt":"2200-01-01T00:00:00Z"})");
  issuer.set_responses({{.body = R"({"roleCredentials":{"accessKeyId":"FROMSSO",
      "secretAccessKey":"private","sessionToken":"token","expiration":7000000000000}})"}});
  EXPECT_EQ(get_signing_key_id("&timeout=2min"), "FROMSSO");
  EXPECT_EQ(issuer.get_requests().at(0).headers.at("x-amz-sso_bearer_token"), "login-token");
}

TEST_F(aws_cli, receives_the_profile_as_one_argument_and_a_default_region) {
  install_stand_in(
      R"(IFS=,; echo "{\"AccessKeyId\":\"A\",\"SecretAccessKey\":\"s\",\"SessionToken\":\"$*\"}")");
  const auto get_arguments = [&](const std::string& profile) {
    get_signing_key_id("&profile=" + profile);
    return server.get_requests().back().headers.at("x-amz-security-token");
  };
  const std::string prefix = "configure,export-credentials,--format=process,--profile=";
  EXPECT_EQ(get_arguments("sso"), prefix + "sso");
  EXPECT_EQ(get_arguments("-a;b"), prefix + "-a;b,--region=eu-west-1");
  EXPECT_EQ(get_arguments("console"), prefix + "console,--region=eu-west-1");
}

TEST_F(aws_cli, a_missing_old_or_stalled_program_is_reported) {
  set_variable("PATH", home.path() / "bin");
  EXPECT_FAILS(get_signing_key_id("&profile=role"), unsupported, "not found", "AWS CLI 2.9");
  for (const char* script : {"exit 2", "exit 252"}) {
    install_stand_in(script);
    EXPECT_FAILS(get_signing_key_id("&profile=role"), unsupported, "too old", "AWS CLI 2.9");
  }
  install_stand_in("exec /bin/sleep 900");
  EXPECT_FAILS(get_signing_key_id("&profile=role&timeout=200ms"), unavailable, "timed out");
}

TEST_F(aws_cli, is_not_run_recursively_for_one_profile) {
  install_stand_in(
      R"(echo "{\"AccessKeyId\":\"$TRESTLE_AWS_CLI_PROFILES\",\"SecretAccessKey\":\"s\"}")");
  // Continues with the environment that a program run by the CLI would inherit.
  set_variable("TRESTLE_AWS_CLI_PROFILES", get_signing_key_id("&profile=role"));
  EXPECT_FAILS(get_signing_key_id("&profile=role"), access_denied, "recursive");
  EXPECT_EQ(get_signing_key_id("&profile=sso"), "[role][sso]");
}

}  // namespace
}  // namespace trestle::testing
