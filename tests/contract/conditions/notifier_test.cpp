#include "ports/notifier.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "core/url.hpp"
#include "ports/backend.hpp"
#include "support/backends.hpp"
#include "support/fails.hpp"
#include "support/process.hpp"
#include "support/resource_usage.hpp"
#include "support/sql.hpp"
#include "support/test_thread.hpp"
#include "trestle/condition.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

std::shared_ptr<ports::notifier> open_notifier(const std::string& location,
                                               std::atomic<int>& notice_count) {
  const auto observer = [&notice_count](const event& reported) {
    if (reported.operation == "notice" && reported.message.contains("poll")) ++notice_count;
  };
  return open(location, {.observer = observer}).get_backend()->notifier;
}

class notifications : public ::testing::TestWithParam<backend> {
 protected:
  std::atomic<int> notice_count = 0;
  temporary_database storage{GetParam()};
  std::string url = storage.url("recheck=never");
  std::shared_ptr<ports::notifier> subscriber = open_notifier(url, notice_count);
  std::shared_ptr<ports::notifier> publisher = open_notifier(url, notice_count);
};

TEST_P(notifications, the_last_of_many_notifications_is_delivered) {
  constexpr std::size_t channels = 12;
  std::array<std::atomic<int>, channels> sent{};
  std::array<std::atomic<int>, channels> received{};
  std::vector<std::unique_ptr<ports::notifier::subscription>> subscriptions;
  subscriptions.reserve(channels);
  for (std::size_t n = 0; n < channels; ++n) {
    subscriptions.push_back(
        subscriber->subscribe(std::to_string(n), [&, n] { received[n] = sent[n].load(); }));
  }
  const std::array publishers{publisher, open_notifier(url, notice_count), subscriber};
  for (std::size_t round = 0; round < 40; ++round) {
    for (std::size_t burst = 0; burst < 20; ++burst) {
      const std::size_t n = (round + burst * burst) % channels;
      ++sent[n];
      publishers[burst % 3]->publish(std::to_string(n));
      std::this_thread::sleep_for(10us * burst);
    }
    ASSERT_TRUE(wait_until([&] { return received == sent; }, 40s)) << round;
  }
  EXPECT_EQ(notice_count, 0);
  EXPECT_GT(subscriber->get_recheck_interval(), 24h);
}

TEST_P(notifications, a_notification_wakes_few_other_channels) {
  std::array<std::atomic<int>, 100> call_count{};
  std::vector<std::unique_ptr<ports::notifier::subscription>> subscriptions;
  subscriptions.reserve(call_count.size());
  for (std::size_t n = 0; n < call_count.size(); ++n) {
    subscriptions.push_back(subscriber->subscribe(std::to_string(n), [&, n] { ++call_count[n]; }));
  }
  for (int round = 0; round < 20; ++round) {
    const int initial_count = call_count[77];
    publisher->publish("77");
    ASSERT_TRUE(wait_until([&] { return call_count[77] > initial_count; }, 40s));
  }
  EXPECT_LE(std::ranges::count_if(call_count, [](const auto& count) { return count > 1; }), 5);
}

TEST_P(notifications, a_callback_ends_with_its_subscription) {
  std::atomic<int> ended_call_count = 0;
  std::atomic<int> active_call_count = 0;
  auto first = subscriber->subscribe("c", [&] { ++ended_call_count; });
  const auto second = subscriber->subscribe("c", [&] { ++active_call_count; });
  first.reset();
  const int initial_count = ended_call_count;
  active_call_count = 0;
  publisher->publish("c");
  ASSERT_TRUE(wait_until([&] { return active_call_count > 0; }, 40s));
  EXPECT_EQ(ended_call_count, initial_count);
  subscriber.reset();  // A subscription may outlive its notifier.
}

TEST_P(notifications, an_idle_subscription_uses_no_cpu) {
  std::atomic<int> call_count = 0;
  const auto subscription = subscriber->subscribe("c", [&] { ++call_count; });
  publisher->publish("c");
  ASSERT_TRUE(wait_until([&] { return call_count > 0; }));
  EXPECT_LT(measure_cpu_time(500ms), 50ms);
}

INSTANTIATE_TEST_SUITE_P(backends, notifications, ::testing::ValuesIn(get_sql_backends()),
                         get_backend_suffix);

class server_notifications : public notifications {
 protected:
  [[nodiscard]] std::string count_listeners() const {
    return query_text(*admin, "SELECT count(*) FROM trestle_listeners");
  }

  /// Creates an account that may use this schema's tables but not create any, and returns its URL.
  [[nodiscard]] std::string create_restricted_account() const {
    const trestle::url parsed{url};
    execute_sql(*admin, "CREATE USER " + account);
    execute_sql(*admin, fmt::format("GRANT SELECT, INSERT, UPDATE, DELETE ON {}.* TO {}",
                                    parsed.path.substr(1), account));
    return fmt::format("mysql://{}@{}:{}{}", account, parsed.host, *parsed.port, parsed.path);
  }
  void TearDown() override { execute_sql(*admin, "DROP USER IF EXISTS " + account); }

  std::shared_ptr<sql::database> admin = open_sql(url);
  std::string account = make_unique_name("restricted");
};

TEST_P(server_notifications, a_listener_that_another_account_cannot_interrupt_polls) {
  std::atomic<int> restricted_notice_count = 0;
  auto restricted = open_notifier(create_restricted_account(), restricted_notice_count);
  std::atomic<int> call_count = 0;
  const auto subscription = subscriber->subscribe("c", [&] { ++call_count; });
  ASSERT_TRUE(wait_until([&] { return call_count > 0; }));
  for (int n = 0; n < 3; ++n) restricted->publish("c");
  EXPECT_TRUE(wait_until(
      [&] { return call_count > 1 && subscriber->get_recheck_interval() == 100ms; }, 40s));
  restricted.reset();
  EXPECT_EQ(notice_count, 1);
  EXPECT_EQ(restricted_notice_count, 1);
}

TEST_P(server_notifications, notifications_resume_after_a_temporary_access_denial) {
  std::atomic<int> owner_calls = 0;
  const auto table_creator = subscriber->subscribe("other", [&] { ++owner_calls; });
  ASSERT_TRUE(wait_until([&] { return owner_calls > 0; }));
  const std::string restricted = create_restricted_account() + "?recheck=never";
  execute_sql(*admin, "ALTER USER " + account + " ACCOUNT LOCK");
  std::atomic<int> call_count = 0;
  const auto listener = open_notifier(restricted, notice_count);
  const auto subscription = listener->subscribe("c", [&] { ++call_count; });
  ASSERT_TRUE(wait_until([&] { return call_count == 1; }));
  EXPECT_EQ(listener->get_recheck_interval(), 100ms);

  execute_sql(*admin, "ALTER USER " + account + " ACCOUNT UNLOCK");
  ASSERT_TRUE(wait_until([&] { return call_count == 2; }));
  EXPECT_GT(listener->get_recheck_interval(), 24h);
  open_notifier(restricted, notice_count)->publish("c");
  EXPECT_TRUE(wait_until([&] { return call_count > 2; }));
  EXPECT_EQ(notice_count, 1);
}

TEST_P(server_notifications, manually_created_tables_serve_an_account_that_cannot_create_them) {
  const std::string restricted = create_restricted_account();
  EXPECT_FAILS(open(restricted).condition("c").notify_one(), access_denied, "CREATE");
  std::istringstream script{condition_ddl(open(restricted))};
  for (std::string statement; std::getline(script, statement);) {
    statement.pop_back();
    execute_sql(*admin, statement);
  }
  EXPECT_FALSE(open(restricted).condition("c").wait_for(1ms));
  std::atomic<int> call_count = 0;
  const auto listener = open_notifier(restricted, notice_count);
  const auto subscription = listener->subscribe("c", [&] { ++call_count; });
  ASSERT_TRUE(wait_until([&] { return call_count > 0; }));
  open_notifier(restricted, notice_count)->publish("c");
  EXPECT_TRUE(wait_until([&] { return call_count > 1; }, 40s));
  EXPECT_EQ(notice_count, 0);
}

TEST_P(server_notifications, notifications_interrupt_no_other_statement_and_remove_dead_listeners) {
  std::atomic<int> call_count = 0;
  const auto subscription = subscriber->subscribe("c", [&] { ++call_count; });
  ASSERT_TRUE(wait_until([&] { return call_count > 0; }));
  execute_sql(
      *admin,
      "INSERT INTO trestle_listeners SELECT channel, CONNECTION_ID(), NULL FROM trestle_listeners");
  const test_thread continuous_publisher{[&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(100us)) publisher->publish("c");
  }};
  int attempt_count = 0;
  admin->read_latest({}, [&](sql::session& reader) {
    ++attempt_count;
    EXPECT_EQ(query_text(reader, "SELECT SLEEP(0.2)"), "0");
  });
  EXPECT_EQ(attempt_count, 1);
  EXPECT_TRUE(wait_until([&] { return call_count > 1 && count_listeners() == "1"; }, 40s));
}

INSTANTIATE_TEST_SUITE_P(servers, server_notifications, ::testing::ValuesIn(get_sql_servers()),
                         get_backend_suffix);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(server_notifications);

TEST(file_notifications, polls_if_the_shared_page_cannot_be_mapped) {
  const temporary_directory directory;
  std::filesystem::create_directory(directory.path() / "app.db-wake");
  std::atomic<int> notice_count = 0;
  EXPECT_EQ(open_notifier("sqlite:" + (directory.path() / "app.db").string(), notice_count)
                ->get_recheck_interval(),
            100ms);
  EXPECT_EQ(notice_count, 1);
}

}  // namespace
}  // namespace trestle::testing
