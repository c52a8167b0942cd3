// Pushes of many jobs at once, for which MariaDB has a separate protocol.
#include <future>

#include "contract/queues/fixture.hpp"
#include "support/private_server.hpp"

namespace trestle::testing {
namespace {

TEST_P(queues, bulk_push_stores_every_byte_and_option_under_any_name) {
  const auto quoted = db.queue<std::string>(name + "?'\\", {.identity = "who?"});
  texts payloads{""};
  for (int byte = 0; byte < 256; byte += 4) {
    payloads.push_back(std::string{"\xff'\\?"} + static_cast<char>(byte));
  }
  const auto pushed = quoted.push_all(payloads, {.priority = -3, .status = "new?"});
  const auto last = quoted.find(pushed.back().id).value();
  EXPECT_EQ(last.priority, -3);
  EXPECT_EQ(last.status, "new?");
  EXPECT_EQ(last.pushed_by, "who?");
  EXPECT_EQ(take_all(quoted), payloads);

  quoted.push_all(payloads, {.delay = 1h});
  EXPECT_EQ(quoted.stats().delayed, payloads.size());
  const auto keyed = quoted.push_all(payloads, {.key = "one"});
  EXPECT_EQ(std::ranges::count(keyed, true, &push_result::duplicate), payloads.size() - 1);
  EXPECT_EQ(quoted.stats().ready, 1);
}

TEST_P(queues, concurrent_bulk_pushes_each_return_their_own_ids) {
  const auto push_and_check = [&](const std::string& producer) {
    const texts payloads(40, producer);
    for (int round = 0; round < 3; ++round) {
      for (const push_result& pushed : jobs.push_all(payloads)) {
        ASSERT_EQ(jobs.find(pushed.id).value().payload, producer);
      }
    }
  };
  auto other = std::async(std::launch::async, push_and_check, "other");
  push_and_check("own");
  other.get();
  EXPECT_EQ(jobs.size(), 240);
}

TEST(bulk_push, works_on_a_server_that_prepares_no_statement) {
  const private_server server{backend::mariadb, {"--max-prepared-stmt-count=0"}};
  const auto jobs = open(server.url()).queue<std::string>("jobs");
  const texts payloads = make_numbered_payloads(100);
  EXPECT_EQ(jobs.find(jobs.push_all(payloads).back().id).value().payload, payloads.back());
  EXPECT_EQ(take_all(jobs), payloads);
}

}  // namespace
}  // namespace trestle::testing
