// Without the SDK this file is empty, so that it can still be linted, and ctest reports the gap.
#ifdef TRESTLE_HAS_AWS_SDK

#include "trestle/aws_sdk.hpp"

#include <aws/core/Aws.h>
#include <gtest/gtest.h>

#include <cstdlib>

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;
using std::chrono::system_clock;

class aws_sdk : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
    setenv("AWS_CONFIG_FILE", "/dev/null", 1);
    setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null", 1);
    Aws::InitAPI({});
  }
  static void TearDownTestSuite() { Aws::ShutdownAPI({}); }

  static aws_credentials through_adapter(const Aws::Auth::AWSCredentials& given) {
    const auto provider = std::make_shared<Aws::Auth::SimpleAWSCredentialsProvider>(given);
    const trestle::options settings{.credentials = trestle::aws_sdk_credentials(provider)};
    return settings.credentials();
  }
};

TEST_F(aws_sdk, passes_on_the_keys_and_a_near_expiry) {
  const system_clock::time_point soon = system_clock::now() + 3min;
  const aws_credentials found = through_adapter({"id", "secret", "token", soon});
  EXPECT_EQ(found.access_key_id, "id");
  EXPECT_EQ(found.secret_access_key, "secret");
  EXPECT_EQ(found.session_token, "token");
  EXPECT_EQ(found.expires, soon);
}

TEST_F(aws_sdk, keys_without_an_expiry_are_asked_for_again) {
  const aws_credentials found = through_adapter({"id", "secret"});
  EXPECT_GT(found.expires, system_clock::now());
  EXPECT_LE(found.expires, system_clock::now() + 20min);
}

TEST_F(aws_sdk, asks_the_provider_each_time) {
  const auto get_credentials =
      aws_sdk_credentials(std::make_shared<Aws::Auth::EnvironmentAWSCredentialsProvider>());
  setenv("AWS_SECRET_ACCESS_KEY", "secret", 1);
  for (const char* id : {"first", "second"}) {
    setenv("AWS_ACCESS_KEY_ID", id, 1);
    EXPECT_EQ(get_credentials().access_key_id, id);
  }
}

TEST_F(aws_sdk, a_null_provider_has_no_credentials) {
  EXPECT_EQ(aws_sdk_credentials(nullptr)().access_key_id, "");
}

}  // namespace
}  // namespace trestle::testing

#endif
