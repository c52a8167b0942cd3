#include "backends/dynamodb/transport/aws_config.hpp"

#include "aws_environment.hpp"
#include "backends/dynamodb/transport/endpoints.hpp"
#include "ports/backend.hpp"
#include "trestle/database.hpp"

// Addresses here are compared as text. Nothing is contacted.
namespace trestle::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class shared_files : public aws_environment {
 protected:
  dynamodb::shared_file parse_text(std::string_view text) {
    return dynamodb::read_shared_file(write_file("file", text));
  }
};

TEST_F(shared_files, read_alike_however_they_were_saved) {
  const dynamodb::shared_file expected{{"profile a", {{"region", "x"}, {"output", "y=="}}}};
  for (const std::string_view text : {
           "[profile a]\nregion = x\noutput = y==\n",
           "[profile a]\r\nregion = x\r\noutput = y==",
           "[profile a]\rregion = x\routput = y==\r",
           "\xef\xbb\xbf[profile a]\nregion=x\noutput=y==",
           "\n# note\n[ profile   a ] ; note\n\nregion\t=\tx  \n; note\nOUTPUT : y==\n\n",
           "[profile a]\nregion = x # note\noutput = y== ; note",
           "[profile \"a\"]\nregion = \"x\"\noutput = 'y=='",
           "  [profile a]\n    region = x\n    output = y==",
           "[profile a]\nregion = x\n  output = y==",
           "[profile\u00a0a]\nregion\u00a0=\u00a0x\noutput = y==\u00a0",
           "[profile a]\nregion = old\noutput = y==\n[profile a]\nregion = x",
       }) {
    EXPECT_EQ(parse_text(text), expected) << text;
  }
}

TEST_F(shared_files, keep_long_values_long_names_and_whole_commands) {
  const std::string name(300, 'n');
  const std::string token = std::string(9000, 't') + "#;=";
  const dynamodb::shared_file expected{
      {name + "1", {{"aws_session_token", token}}},
      {name + "2", {{"credential_process", R"("/my tool" 'a ; b #c' --role="x")"}}}};
  EXPECT_EQ(parse_text("[" + name + "1]\naws_session_token = " + token + "\n[" + name +
                       "2]\ncredential_process = \"/my tool\" 'a ; b #c'\n   --role=\"x\""),
            expected);
}

TEST_F(shared_files, keep_nested_properties_apart_from_the_profiles) {
  const dynamodb::shared_file expected{
      {"default", {{"s3", ""}, {"s3.region", "a"}, {"output", "b"}}}};
  EXPECT_EQ(parse_text("[default]\ns3 =\n  region = a\noutput = b"), expected);
}

TEST_F(shared_files, errors_give_the_line_and_not_its_text) {
  EXPECT_THAT(get_error_message([&] { parse_text("[a]\r\n\r\nprivate\r\n"); }),
              AllOf(HasSubstr("line 3"), Not(HasSubstr("private"))));
  EXPECT_FAILS(parse_text("region = x"), invalid_argument, "line 1");
  EXPECT_FAILS(parse_text("[a\nregion = x"), invalid_argument, "line 1");
  EXPECT_FAILS(parse_text(std::string_view("\xff\xfe[\0a\0]\0", 8)), invalid_argument, "UTF-16");
  EXPECT_FAILS(parse_text(std::string(17 << 20, 'x')), invalid_argument, "16 MiB");
  EXPECT_FAILS(dynamodb::read_shared_file(home.path()), invalid_argument, "directory");
}

class endpoints : public aws_environment {
 protected:
  static std::string resolve_region(const dynamodb::optional_string& profile = {}) {
    return dynamodb::find_region(dynamodb::aws_config{profile}, {});
  }
  static std::string resolve_endpoint(std::string_view region = "eu-west-1",
                                      std::string_view service = "dynamodb") {
    return dynamodb::find_endpoint(dynamodb::aws_config{}, service, region).get_origin();
  }
  static std::string resolve_container_endpoint() {
    return dynamodb::find_container_endpoint(dynamodb::aws_config{})->to_string();
  }
};

TEST_F(endpoints, the_region_comes_from_the_url_the_environment_or_the_profile) {
  EXPECT_FAILS(resolve_region(), invalid_argument, "no AWS region", "AWS_REGION");
  write_file(".aws/config",
             "[default]\nregion = r-1\n[profile b]\nregion = r-2\n[c]\nregion = r-0");
  EXPECT_EQ(resolve_region(), "r-1");
  EXPECT_EQ(resolve_region("b"), "r-2");
  EXPECT_FAILS(resolve_region("c"), invalid_argument, "no AWS profile \"c\"", "[profile NAME]");
  set_variable("AWS_PROFILE", "b");
  EXPECT_EQ(resolve_region(), "r-2");
  write_file("other", "[profile b]\nregion = r-3");
  set_variable("AWS_CONFIG_FILE", "~/other");
  EXPECT_EQ(resolve_region(), "r-3");
  set_variable("AWS_DEFAULT_REGION", "r-4");
  EXPECT_EQ(resolve_region(), "r-4");
  set_variable("AWS_REGION", "r-5");
  EXPECT_EQ(resolve_region(), "r-5");
  EXPECT_EQ(dynamodb::find_region(dynamodb::aws_config{}, "r-6"), "r-6");
}

TEST_F(endpoints, a_region_cannot_change_the_host_or_add_a_header) {
  for (const char* text : {"a.example.com#", "a/b", "a\r\nX-Other: 1", "a b", "a@b"}) {
    set_variable("AWS_REGION", text);
    EXPECT_FAILS(resolve_region(), invalid_argument, "not an AWS region");
  }
}

TEST_F(endpoints, follow_the_partition_fips_and_dual_stack) {
  EXPECT_EQ(resolve_endpoint(), "https://dynamodb.eu-west-1.amazonaws.com");
  EXPECT_EQ(resolve_endpoint("cn-north-1", "sts"), "https://sts.cn-north-1.amazonaws.com.cn");
  EXPECT_EQ(resolve_endpoint("eusc-de-east-1"), "https://dynamodb.eusc-de-east-1.amazonaws.eu");
  EXPECT_EQ(resolve_endpoint("eu-isoe-west-1"), "https://dynamodb.eu-isoe-west-1.cloud.adc-e.uk");
  EXPECT_EQ(resolve_endpoint("us-iso-east-1"), "https://dynamodb.us-iso-east-1.c2s.ic.gov");
  EXPECT_EQ(resolve_endpoint("us-isob-east-1"), "https://dynamodb.us-isob-east-1.sc2s.sgov.gov");
  EXPECT_EQ(resolve_endpoint("us-isof-south-1"), "https://dynamodb.us-isof-south-1.csp.hci.ic.gov");
  set_variable("AWS_USE_FIPS_ENDPOINT", "True");
  EXPECT_EQ(resolve_endpoint("us-east-1"), "https://dynamodb-fips.us-east-1.amazonaws.com");
  EXPECT_EQ(resolve_endpoint("us-gov-west-1"), "https://dynamodb.us-gov-west-1.amazonaws.com");
  write_file(".aws/config", "[default]\nuse_dualstack_endpoint = true");
  EXPECT_EQ(resolve_endpoint("us-gov-west-1"), "https://dynamodb-fips.us-gov-west-1.api.aws");
  set_variable("AWS_USE_FIPS_ENDPOINT", "false");
  EXPECT_EQ(resolve_endpoint("cn-north-1"),
            "https://dynamodb.cn-north-1.api.amazonwebservices.com.cn");
  set_variable("AWS_USE_FIPS_ENDPOINT", "please");
  EXPECT_FAILS(resolve_endpoint(), invalid_argument, "AWS_USE_FIPS_ENDPOINT", "true or false");
}

TEST_F(endpoints, the_most_specific_setting_wins) {
  const std::string profile = "[default]\nendpoint_url = http://general\n";
  write_file(".aws/config", profile);
  EXPECT_EQ(resolve_endpoint(), "http://general");
  write_file(".aws/config", profile + "services = mine\n");
  EXPECT_FAILS(resolve_endpoint(), invalid_argument, "services = \"mine\"");
  write_file(".aws/config",
             profile +
                 "services = mine\n[services mine]\ndynamodb =\n  endpoint_url = http://own\n"
                 "s3 =\n  endpoint_url = http://other\n");
  EXPECT_EQ(resolve_endpoint(), "http://own");
  EXPECT_EQ(resolve_endpoint("eu-west-1", "sts"), "http://general");
  set_variable("AWS_ENDPOINT_URL", "http://variable:1");
  EXPECT_EQ(resolve_endpoint(), "http://variable:1");
  set_variable("AWS_ENDPOINT_URL_DYNAMODB", "http://variable:2");
  EXPECT_EQ(resolve_endpoint(), "http://variable:2");
  set_variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true");
  EXPECT_EQ(resolve_endpoint(), "https://dynamodb.eu-west-1.amazonaws.com");
  EXPECT_EQ(dynamodb::find_endpoint(dynamodb::aws_config{}, "dynamodb", "r", "http://chosen").host,
            "chosen");
}

TEST_F(endpoints, a_container_uri_is_accepted_only_where_aws_allows) {
  for (const char* uri : {"http://127.0.0.9:81/a?b=c", "http://localhost/a", "http://[::1]/a",
                          "http://169.254.170.2/a", "http://169.254.170.23/a",
                          "http://[fd00:ec2::23]/a", "https://example.com/a"}) {
    set_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI", uri);
    EXPECT_EQ(resolve_container_endpoint(), uri);
  }
  for (const char* uri :
       {"http://example.com/a", "http://127.0.0.1.example.com/", "http://10.0.0.1/",
        "http://127.0.0.1@example.com/", "file:///a", "localhost/a"}) {
    set_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI", uri);
    EXPECT_FAILS(resolve_container_endpoint(), invalid_argument,
                 "AWS_CONTAINER_CREDENTIALS_FULL_URI")
        << uri;
  }
  set_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "/v2/a");
  EXPECT_EQ(resolve_container_endpoint(), "http://169.254.170.2/v2/a");
  set_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", ".example.com/a");
  EXPECT_FAILS(resolve_container_endpoint(), invalid_argument, "must start with /");
}

TEST_F(endpoints, instance_metadata_has_two_default_addresses) {
  EXPECT_FALSE(dynamodb::find_metadata_endpoint(dynamodb::aws_config{}));
  set_variable("AWS_EC2_METADATA_DISABLED", "");
  EXPECT_EQ(dynamodb::find_metadata_endpoint(dynamodb::aws_config{})->get_origin(),
            "http://169.254.169.254");
  set_variable("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "IPv6");
  EXPECT_EQ(dynamodb::find_metadata_endpoint(dynamodb::aws_config{})->get_origin(),
            "http://[fd00:ec2::254]");
}

TEST_F(endpoints, a_bad_url_is_refused_with_its_cause) {
  const auto open_url = [](const char* text) { (void)trestle::open(text, {}).get_backend(); };
  EXPECT_FAILS(open_url("dynamodb://"), invalid_argument, "no AWS region");
  EXPECT_FAILS(open_url("dynamodb://localhost:8000"), invalid_argument, "endpoint=");
  EXPECT_FAILS(open_url("dynamodb://r/table"), invalid_argument, "dynamodb://REGION");
  EXPECT_FAILS(open_url("dynamodb://r?endpoint=localhost:8000"), invalid_argument, "http://");
  EXPECT_FAILS(open_url("dynamodb://r?endpoint=http://a/?b=c"), invalid_argument, "query");
  EXPECT_FAILS(open_url("dynamodb://r?timeout=0s"), invalid_argument, "timeout", "zero");
  EXPECT_FAILS(open_url("dynamodb://r?timeout=601s"), invalid_argument, "timeout", "10min");
  EXPECT_FAILS(open_url("dynamodb://r?timeuot=1s"), invalid_argument, "timeuot", "timeout");
  for (const char* text :
       {"dynamodb://id:private@r", "dynamodb://r?endpoint=http://id:private%40a"}) {
    EXPECT_THAT(get_error_message([&] { open_url(text); }),
                AllOf(HasSubstr("password"), Not(HasSubstr("private"))));
  }
}

}  // namespace
}  // namespace trestle::testing
