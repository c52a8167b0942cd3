// The threads and CPU time of a process that only waits.
#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <list>
#include <thread>
#include <vector>

#include "support/backends.hpp"
#include "support/process.hpp"
#include "support/resource_usage.hpp"
#include "support/test_thread.hpp"
#include "trestle/condition.hpp"
#include "trestle/queue.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;
using stop_token = const std::stop_token&;

class idle : public ::testing::TestWithParam<backend> {
 protected:
  /// A spinning thread exceeds the limit with 2% of a core.
  static void expect_idle_cpu() {
    EXPECT_TRUE(wait_until([] { return measure_cpu_time(500ms) < 10ms; }, 20s));
  }

  temporary_database storage{GetParam()};
  database db = open(storage.url());
};

TEST_P(idle, every_kind_of_condition_wait_uses_no_cpu) {
  const condition ready = db.condition("ready");
  std::atomic<bool> done = false;
  const auto is_done = [&] { return done.load(); };
  const std::vector<std::function<bool(stop_token)>> waits{
      [&](stop_token) { return ready.wait(), true; },
      [&](stop_token) { return ready.wait(is_done), true; },
      [&](stop_token stop) { return ready.wait(stop); },
      [&](stop_token stop) { return ready.wait(stop, is_done); },
      [&](stop_token) { return ready.wait_for(std::chrono::hours::max()); },
      [&](stop_token) { return ready.wait_for(std::chrono::nanoseconds::max()); },
      [&](stop_token) { return ready.wait_for(std::chrono::years{99}); },
      [&](stop_token) { return ready.wait_until(std::chrono::steady_clock::time_point::max()); },
      [&](stop_token) { return ready.wait_until(std::chrono::system_clock::time_point::max()); }};
  std::list<test_thread> threads;
  // Twice each, since the first waiter polls and the others do not.
  for (std::size_t index = 0; index < 2 * waits.size(); ++index) {
    threads.emplace_back(
        [&, index](stop_token stop) { EXPECT_TRUE(waits[index % waits.size()](stop)); });
  }
  EXPECT_TRUE(wait_until([&] { return ready.waiters() == threads.size(); }));
  expect_idle_cpu();
  done = true;
  ready.notify_all();
  for (test_thread& thread : threads) thread.join();
}

TEST_P(idle, every_kind_of_take_uses_no_cpu) {
  constexpr auto forever = std::chrono::milliseconds::max();
  const auto jobs = db.queue<std::string>("mail", {.lease = std::chrono::days{365}});
  jobs.push("held");
  jobs.push("distant", {.delay = std::chrono::years{100}});
  const auto held = jobs.try_take().value();
  const worker first = jobs.work([](const std::string& /*payload*/) {}, {.threads = 2});
  std::list<test_thread> threads;
  for (int round = 0; round < 2; ++round) {
    threads.emplace_back([&](stop_token stop) { EXPECT_FALSE(jobs.take(stop)); });
    threads.emplace_back([&](stop_token stop) { EXPECT_FALSE(jobs.take_for(forever, stop)); });
    threads.emplace_back(
        [&](stop_token stop) { EXPECT_TRUE(jobs.take_batch(5, forever, stop).empty()); });
    threads.emplace_back([&](stop_token stop) { first.run_until(stop); });
  }
  expect_idle_cpu();
}

TEST_P(idle, two_hundred_workers_need_at_most_eight_threads_beyond_their_handlers) {
  constexpr int worker_count = 200;
  const auto max_thread_count = get_thread_count() + worker_count + 8;
  std::atomic<int> handled_count = 0;
  std::vector<worker> workers;
  for (int index = 0; index < worker_count; ++index) {
    const auto jobs = db.queue<std::string>(std::to_string(index));
    jobs.push("first");
    workers.push_back(jobs.work([&](const std::string& /*payload*/) { ++handled_count; }));
  }
  ASSERT_TRUE(wait_until([&] { return handled_count == worker_count; }));
  // For longer than the polling interval of any backend.
  const auto stays_within_limit = [&] {
    for (int sample = 0; sample < 30; ++sample, std::this_thread::sleep_for(50ms)) {
      if (get_thread_count() > max_thread_count) return false;
    }
    return true;
  };
  EXPECT_TRUE(wait_until(stays_within_limit)) << get_thread_count();
  for (const worker& each : workers) each.request_stop();
}

INSTANTIATE_TEST_SUITE_P(backends, idle, ::testing::ValuesIn(get_all_backends()),
                         get_backend_suffix);

}  // namespace
}  // namespace trestle::testing
