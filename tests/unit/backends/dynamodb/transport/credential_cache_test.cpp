#include "backends/dynamodb/transport/credential_cache.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <future>

#include "runtime/sleep.hpp"
#include "support/fails.hpp"
#include "support/process.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

class credential_refresh : public ::testing::Test {
 protected:
  std::string get_key_at(std::chrono::seconds elapsed, const ports::call_context& context = {}) {
    return cache->get_credentials(context, start_time + elapsed)->access_key_id;
  }

  /// Waits for a background refresh.
  bool wait_for_key(std::chrono::seconds elapsed, std::string_view expected_key) {
    return wait_until([&] { return get_key_at(elapsed) == expected_key; });
  }

  void block_fetches() {
    on_fetch = [released = release.get_future().share()](const auto&) { released.wait(); };
  }

  const std::chrono::sys_seconds start_time{500'000h};
  std::atomic<int> fetch_count = 0;
  std::function<void(const ports::call_context&)> on_fetch = [](const auto&) {};
  std::promise<void> release;
  std::shared_ptr<runtime> owner = runtime::create();
  /// Fetch number n returns the key "n", which expires n hours after `start_time`.
  std::optional<dynamodb::credential_cache> cache{
      std::in_place, owner,
      [this](const ports::call_context& context) {
        const int number = ++fetch_count;
        on_fetch(context);
        return aws_credentials{std::to_string(number), "s", "", start_time + number * 1h};
      },
      10min};
};

TEST_F(credential_refresh, starts_fifteen_minutes_before_expiry) {
  EXPECT_EQ(get_key_at(0s), "1");
  EXPECT_EQ(get_key_at(44min), "1");
  EXPECT_EQ(fetch_count, 1);
  EXPECT_TRUE(wait_for_key(45min, "2"));
}

TEST_F(credential_refresh, starts_after_half_of_a_short_lifetime) {
  EXPECT_EQ(get_key_at(50min), "1");
  EXPECT_EQ(get_key_at(54min), "1");
  EXPECT_EQ(fetch_count, 1);
  EXPECT_TRUE(wait_for_key(55min, "2"));
}

TEST_F(credential_refresh, a_failure_is_reported_only_after_expiry) {
  EXPECT_EQ(get_key_at(0s), "1");
  on_fetch = [](const auto&) { throw error{errc::unavailable, "injected"}; };
  EXPECT_EQ(get_key_at(50min), "1");
  EXPECT_FAILS(get_key_at(60min), unavailable, "injected");
  const int failed_count = fetch_count;
  EXPECT_EQ(get_key_at(50min + 5s), "1");
  on_fetch = [](const auto&) {};
  EXPECT_EQ(get_key_at(60min), std::to_string(failed_count + 1));
}

TEST_F(credential_refresh, blocks_only_callers_without_usable_credentials) {
  EXPECT_EQ(get_key_at(0s), "1");
  block_fetches();
  EXPECT_EQ(get_key_at(50min), "1");
  EXPECT_TRUE(wait_until([&] { return fetch_count == 2; }));
  auto waiter = std::async(std::launch::async, [&] { return get_key_at(61min); });
  EXPECT_EQ(get_key_at(50min), "1");
  release.set_value();
  EXPECT_EQ(waiter.get(), "2");
  EXPECT_EQ(fetch_count, 2);
}

TEST_F(credential_refresh, a_deadline_or_stop_ends_the_wait_but_not_the_fetch) {
  block_fetches();
  EXPECT_FAILS(get_key_at(0s, {.deadline = make_deadline(100ms)}), unavailable, "timed out");
  EXPECT_TRUE(wait_until([&] { return fetch_count == 1; }));
  const std::stop_source stop;
  auto waiter =
      std::async(std::launch::async, [&] { return get_key_at(0s, {.stop = stop.get_token()}); });
  stop.request_stop();
  EXPECT_FAILS(waiter.get(), unavailable, "stop");
  release.set_value();
  EXPECT_EQ(get_key_at(0s), "1");
}

TEST_F(credential_refresh, a_caller_fetches_when_every_executor_thread_is_busy) {
  executor& requests = owner->get_request_executor();
  const auto released = release.get_future().share();
  constexpr int task_count = 300;  // More than the executor has threads.
  for (int index = 0; index < task_count; ++index) requests.post([released] { released.wait(); });
  EXPECT_EQ(get_key_at(0s), "1");
  EXPECT_TRUE(requests.has_queued_tasks());
  release.set_value();
}

TEST_F(credential_refresh, destruction_stops_a_running_fetch) {
  EXPECT_EQ(get_key_at(0s), "1");
  std::atomic<bool> was_stopped = false;
  on_fetch = [&](const ports::call_context& context) { was_stopped = !sleep_for(context, 1min); };
  EXPECT_EQ(get_key_at(50min), "1");
  EXPECT_TRUE(wait_until([&] { return fetch_count == 2; }));
  cache.reset();
  EXPECT_TRUE(was_stopped);
}

}  // namespace
}  // namespace trestle::testing
