#include <fmt/format.h>

#include "aws_environment.hpp"

namespace trestle::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string format_profile_keys(std::string_view id) {
  return fmt::format("aws_access_key_id = {}\naws_secret_access_key = private-secret-key\n", id);
}

std::string format_credentials_json(std::string_view id, std::string_view more) {
  return fmt::format(R"({{"AccessKeyId":"{}","SecretAccessKey":"private-secret-key",{}}})", id,
                     more);
}

class credentials : public aws_environment {
 protected:
  /// The access key id with which a newly opened database signs.
  std::string get_signing_key_id(const std::string& parameters = "", options settings = {}) {
    (void)open_client(parameters, std::move(settings))->call(read_request);
    return get_access_key_id(server.get_requests().back());
  }

  std::string get_session_token() {
    return server.get_requests().back().headers["x-amz-security-token"];
  }

  void use_process(std::string_view command) {
    write_file(".aws/config", fmt::format("[default]\ncredential_process = {}\n", command));
  }

  void use_metadata(const std::string& host = "127.0.0.1") {
    set_variable("AWS_EC2_METADATA_SERVICE_ENDPOINT", metadata.get_url(host));
    set_variable("AWS_METADATA_SERVICE_TIMEOUT", "20");
    set_variable("AWS_EC2_METADATA_DISABLED", "");
    metadata.set_handler([](recorded_request request) -> mock_response {
      if (request.method == "PUT" && request.path == "/latest/api/token" &&
          request.headers.contains("x-aws-ec2-metadata-token-ttl-seconds")) {
        return {.body = "session=="};
      }
      if (request.headers["x-aws-ec2-metadata-token"] != "session==") return {.status = 401};
      const std::string roles = "/latest/meta-data/iam/security-credentials/";
      if (request.path == roles) return {.body = "my-role\n"};
      if (request.path != roles + "my-role") return {.status = 404};
      return {.body = format_credentials_json(
                  "FROMINSTANCE", R"("Token":"t1","Expiration":"2200-01-01T00:00:00Z")")};
    });
  }

  void use_container() {
    set_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI", agent.get_url() + "/v1/credentials");
    agent.set_responses(
        {{.body = format_credentials_json("FROMCONTAINER", R"("Token":"t2","Expiration":null)")}});
  }

  void use_web_identity() {
    set_variable("AWS_ENDPOINT_URL_STS", sts.get_url());
    set_variable("AWS_WEB_IDENTITY_TOKEN_FILE",
                 write_file("token", "private+web&identity=token\r\n"));
    set_variable("AWS_ROLE_ARN", "arn:aws:iam::1:role/a+b");
    sts.set_responses(
        {{.body = R"({"AssumeRoleWithWebIdentityResponse":{"AssumeRoleWithWebIdentityResult":)"
                  R"({"Credentials":)" +
                  format_credentials_json("FROMSTS", R"("SessionToken":"t3","Expiration":7.0E9)") +
                  "}}}"}});
  }

  mock_server metadata;
  mock_server agent;
  mock_server sts;
};

TEST_F(credentials, sources_are_used_in_order_of_precedence) {
  EXPECT_FAILS(get_signing_key_id(), access_denied, "no AWS credentials");
  use_metadata();
  EXPECT_EQ(get_signing_key_id(), "FROMINSTANCE");
  EXPECT_EQ(get_session_token(), "t1");
  use_container();
  EXPECT_EQ(get_signing_key_id(), "FROMCONTAINER");
  EXPECT_EQ(get_session_token(), "t2");
  const std::string config = "[profile named]\n" + format_profile_keys("FROMNAMED") +
                             "[default]\n" + format_profile_keys("FROMCONFIG");
  write_file(".aws/config", config);
  EXPECT_EQ(get_signing_key_id(), "FROMCONFIG");
  write_file("my keys",
             format_credentials_json("FROMPROCESS",
                                     R"("Version":1,"Expiration":"9999-12-31T00:00:00+00:00")"));
  write_file(".aws/config", config + "credential_process = cat \"$HOME/my keys\"");
  EXPECT_EQ(get_signing_key_id(), "FROMPROCESS");
  const std::string long_token(2000, 't');
  write_file(".aws/credentials",
             "[default]\n" + format_profile_keys("FROMFILE") + "aws_session_token = " + long_token);
  EXPECT_EQ(get_signing_key_id(), "FROMFILE");
  EXPECT_EQ(get_session_token(), long_token);
  set_variable("AWS_PROFILE", "named");
  EXPECT_EQ(get_signing_key_id(), "FROMNAMED");
  use_web_identity();
  EXPECT_EQ(get_signing_key_id(), "FROMSTS");
  EXPECT_EQ(get_session_token(), "t3");
  set_keys();
  EXPECT_EQ(get_signing_key_id(), "FROMENVIRONMENT");
  EXPECT_EQ(get_session_token(), "");
  EXPECT_EQ(get_signing_key_id("&profile=default"), "FROMFILE");
  EXPECT_EQ(get_signing_key_id("&profile=default",
                               {.credentials = [] { return aws_credentials{"OWN", "s"}; }}),
            "OWN");
}

TEST_F(credentials, a_failing_source_does_not_fall_back_to_another_identity) {
  use_metadata();
  use_container();
  agent.set_responses({{.status = 403, .body = "private"}});
  EXPECT_FAILS(get_signing_key_id(), access_denied, "container", "403");
  use_process("exit 3");
  EXPECT_FAILS(get_signing_key_id(), access_denied, "credential_process", "status 3");
  write_file(".aws/credentials", "[default]\naws_access_key_id = HALF");
  EXPECT_FAILS(get_signing_key_id(), access_denied, "lacks aws_secret_access_key");
  set_variable("AWS_ACCESS_KEY_ID", "HALF");
  EXPECT_FAILS(get_signing_key_id(), access_denied, "without AWS_SECRET_ACCESS_KEY");
  EXPECT_TRUE(metadata.get_requests().empty());
}

TEST_F(credentials, a_process_is_bounded_and_its_output_is_never_quoted) {
  for (const std::string& output :
       {std::string{"private"}, format_credentials_json("A", R"("Version":2)"),
        format_credentials_json("A", R"("Expiration":"private")"),
        std::string{R"({"SecretAccessKey":"private"})"}}) {
    use_process("cat " + write_file("output", output));
    EXPECT_THAT(
        get_error_message([&] { get_signing_key_id(); }),
        AllOf(HasSubstr("credential_process returned no usable"), Not(HasSubstr("private"))));
  }
  use_process("exec yes 2>/dev/null");
  EXPECT_FAILS(get_signing_key_id(), access_denied, "1 MiB");
  use_process("exec sleep 900");
  EXPECT_FAILS(get_signing_key_id("&timeout=200ms"), unavailable, "timed out");
}

TEST_F(credentials, web_identity_sends_the_token_as_a_form_field) {
  use_web_identity();
  EXPECT_EQ(get_signing_key_id(), "FROMSTS");
  const std::map<std::string, std::string> expected{
      {"Action", "AssumeRoleWithWebIdentity"},
      {"Version", "2011-06-15"},
      {"RoleArn", "arn:aws:iam::1:role/a+b"},
      {"RoleSessionName", "trestle"},
      {"WebIdentityToken", "private+web&identity=token"}};
  EXPECT_EQ(sts.get_requests().back().form, expected);
  EXPECT_EQ(sts.get_requests().back().headers.at("accept"), "application/json");

  write_file(".aws/config", "[profile web]\nrole_arn = other\nweb_identity_token_file = ~/token");
  EXPECT_EQ(get_signing_key_id("&profile=web"), "FROMSTS");
  EXPECT_EQ(sts.get_requests().back().form.at("RoleArn"), "other");

  sts.set_responses(
      {{.status = 503},
       {400,
        R"({"Error":{"Code":"InvalidIdentityToken","Message":"private+web&identity=token"}})"}});
  EXPECT_THAT(get_error_message([&] { get_signing_key_id(); }),
              AllOf(HasSubstr("InvalidIdentityToken"), Not(HasSubstr("private"))));
  EXPECT_EQ(sts.get_requests().size(), 2);
}

TEST_F(credentials, the_container_token_is_sent_and_cannot_add_a_header) {
  use_container();
  set_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN", "Basic one");
  get_signing_key_id();
  EXPECT_EQ(agent.get_requests().back().headers.at("authorization"), "Basic one");
  set_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", write_file("token", "two\n"));
  get_signing_key_id();
  EXPECT_EQ(agent.get_requests().back().headers.at("authorization"), "two");
  write_file("token", "two\r\nX-Other: 1");
  EXPECT_FAILS(get_signing_key_id(), access_denied, "line break");
  EXPECT_EQ(agent.get_requests().size(), 2);
}

TEST_F(credentials, never_come_through_a_proxy) {
  const mock_server proxy;
  set_variable("http_proxy", proxy.get_url());
  // A name that is proxied in other requests, and that libcurl resolves to loopback by itself.
  use_metadata("far.localhost");
  EXPECT_EQ(get_signing_key_id(), "FROMINSTANCE");
  use_container();
  EXPECT_EQ(get_signing_key_id(), "FROMCONTAINER");
  EXPECT_TRUE(proxy.get_requests().empty());
}

TEST_F(credentials, instance_metadata_does_not_fall_back_to_version_one) {
  use_metadata();
  metadata.set_responses({{.status = 403}});
  EXPECT_FAILS(get_signing_key_id(), access_denied, "no AWS credentials", "metadata", "403");
  EXPECT_EQ(metadata.get_requests().size(), 1);
}

TEST_F(credentials, cannot_add_a_header) {
  for (const aws_credentials& bad : {aws_credentials{"A\r\nX-Other: private", "s"},
                                     aws_credentials{"A", "s", "private\nX-Other: 1"}}) {
    EXPECT_THAT(
        get_error_message([&] { get_signing_key_id("", {.credentials = [&] { return bad; }}); }),
        AllOf(HasSubstr("line break"), Not(HasSubstr("private"))));
  }
  EXPECT_TRUE(server.get_requests().empty());
}

TEST_F(credentials, a_providers_exception_becomes_an_error) {
  const options throwing{
      .credentials = []() -> aws_credentials { throw std::logic_error{"private"}; }};
  EXPECT_FAILS(get_signing_key_id("", throwing), access_denied, "options.credentials");
  EXPECT_FAILS(get_signing_key_id("", {.credentials = [] { return aws_credentials{}; }}),
               access_denied, "lack");
}

TEST_F(credentials, expired_ones_are_replaced_and_the_request_is_sent_again) {
  write_file(".aws/credentials", "[default]\n" + format_profile_keys("OLD"));
  const auto items = open_client();
  EXPECT_EQ(count_retries(*items, read_request), 0);
  write_file(".aws/credentials", "[default]\n" + format_profile_keys("NEW"));
  server.set_handler([](const recorded_request& request) {
    return get_access_key_id(request) == "NEW" ? mock_response{}
                                               : make_error_response("ExpiredTokenException");
  });
  EXPECT_EQ(count_retries(*items, increment_request), 1);
  EXPECT_EQ(count_retries(*items, increment_request), 0);
}

}  // namespace
}  // namespace trestle::testing
