#include "core/url.hpp"

#include <gmock/gmock.h>

#include "support/fails.hpp"

namespace trestle {
namespace {

using namespace std::chrono_literals;

TEST(url, splits_and_decodes_every_part) {
  url parsed{"MySQL://ann:p%2Fw@d@[::1]:3307/shop?pool=4&timeout=2min&name=a%26b"};
  EXPECT_EQ(parsed.scheme, "mysql");
  EXPECT_EQ(parsed.user, "ann");
  EXPECT_EQ(parsed.password, "p/w@d");
  EXPECT_EQ(parsed.host, "::1");
  EXPECT_EQ(parsed.port, 3307);
  EXPECT_EQ(parsed.path, "/shop");
  EXPECT_EQ(parsed.take_integer("pool", 1, 8), 4);
  EXPECT_EQ(parsed.take_duration("timeout"), 120s);
  EXPECT_EQ(parsed.take_parameter("name"), "a&b");
  parsed.reject_unknown_parameters();
}

TEST(url, keeps_a_path_without_a_host) {
  EXPECT_EQ(url{"sqlite::memory:"}.path, ":memory:");
  EXPECT_EQ(url{"sqlite:my data/a@b.db"}.path, "my data/a@b.db");
  EXPECT_EQ(url{"sqlite:///var/a@b.db"}.path, "/var/a@b.db");
}

TEST(url, names_what_is_wrong) {
  EXPECT_FAILS(url{"app.db"}, invalid_argument, "must start with sqlite:");
  EXPECT_FAILS(url{"mysql://h:99999/db"}, invalid_argument, "port");
  EXPECT_FAILS(url{"sqlite:100%"}, invalid_argument, "%25");
  EXPECT_FAILS(url{"sqlite:a%00b"}, invalid_argument, "NUL");
  EXPECT_FAILS(url{"sqlite:a?x=1&x=2"}, invalid_argument, "twice");
  EXPECT_FAILS(url{"sqlite:a?wait=5"}.take_duration("wait"), invalid_argument, "wait", "10s");
  EXPECT_FAILS(url{"sqlite:a?colour=red"}.reject_unknown_parameters(), invalid_argument, "colour");
}

TEST(url, never_shows_a_password) {
  for (const char* text : {"mysql://u:hunter2/x@h/db", "mysql://u:hunter2?x@h/db",
                           "mysql://u:hunter2%@h/db", "mysql://u:hunter2", "u;hunter2@h:1"}) {
    EXPECT_THAT([&] { return url{text}; },
                ::testing::ThrowsMessage<error>(::testing::Not(::testing::HasSubstr("hunter2"))));
  }
}

}  // namespace
}  // namespace trestle
