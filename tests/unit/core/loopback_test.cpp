#include "core/loopback.hpp"

#include <gtest/gtest.h>

namespace trestle {
namespace {

TEST(loopback, accepts_only_localhost_and_literal_loopback_addresses) {
  for (const char* host : {"localhost", "LOCALHOST", "127.0.0.1", "127.9.8.7", "::1", "[::1]"}) {
    EXPECT_TRUE(is_loopback_host(host)) << host;
  }
  for (const char* host : {"", "0.0.0.0", "::", "127.0.0.1.example", "localhost.example", "[]",
                           "[localhost]", "[127.0.0.1]", "128.0.0.1"}) {
    EXPECT_FALSE(is_loopback_host(host)) << host;
  }
}

}  // namespace
}  // namespace trestle
