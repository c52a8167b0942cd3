#include "runtime/runtime.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <limits>
#include <optional>
#include <semaphore>
#include <vector>

#include "runtime/scheduled_task.hpp"
#include "runtime/sleep.hpp"
#include "runtime/wait_queue.hpp"
#include "support/fails.hpp"
#include "support/process.hpp"
#include "support/resource_usage.hpp"
#include "support/test_thread.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

TEST(deadline, saturates_for_every_long_timeout) {
  using seconds = std::chrono::duration<double>;
  EXPECT_EQ(make_deadline(std::chrono::hours::max()), no_deadline);
  EXPECT_EQ(make_deadline(std::chrono::nanoseconds::max()), no_deadline);
  EXPECT_EQ(make_deadline(seconds{std::numeric_limits<double>::infinity()}), no_deadline);
  EXPECT_LT(make_deadline(std::chrono::years{99}), no_deadline);
  for (const seconds timeout :
       {seconds::min(), seconds{std::numeric_limits<double>::quiet_NaN()}}) {
    const time_point before = steady_clock::now();
    const time_point deadline = make_deadline(timeout);
    EXPECT_GE(deadline, before);
    EXPECT_LE(deadline, steady_clock::now());
  }
}

TEST(sleep, ends_on_a_stop_and_is_refused_past_the_deadline) {
  EXPECT_TRUE(sleep_for({}, 1ms));
  EXPECT_FALSE(sleep_for({make_deadline(1h)}, 2h));
  const test_thread sleeper{
      [](const std::stop_token& stop) { EXPECT_FALSE(sleep_for({.stop = stop}, 1h)); }};
}

TEST(executor, starts_at_most_its_threads_and_ends_them_when_idle) {
  test_thread{[] {}}.join();  // A sanitizer starts a thread of its own with the first.
  const auto initial_count = get_thread_count();
  executor pool{3};
  std::latch resumed{1};
  std::atomic<int> started_count = 0;
  for (int index = 0; index < 10; ++index) {
    pool.post([&] {
      ++started_count;
      resumed.wait();
    });
  }
  EXPECT_TRUE(wait_until([&] { return started_count == 3; }));
  EXPECT_LE(get_thread_count(), initial_count + 3);
  resumed.count_down();
  EXPECT_TRUE(wait_until([&] { return started_count == 10; }));
  EXPECT_TRUE(wait_until([&] { return get_thread_count() <= initial_count; }));
}

TEST(executor, parallel_loops_nest_without_deadlock_and_rethrow) {
  executor pool{2};
  std::vector<std::atomic<int>> call_counts(64);
  pool.run_parallel(8, 8, [&](std::size_t outer) {
    pool.run_parallel(8, 8, [&](std::size_t inner) { ++call_counts[8 * outer + inner]; });
  });
  for (const auto& count : call_counts) EXPECT_EQ(count, 1);

  const auto fail_once = [](std::size_t index) {
    if (index == 5) throw error{errc::storage, "iteration 5"};
  };
  EXPECT_FAILS(pool.run_parallel(100, 3, fail_once), storage, "iteration 5");
}

TEST(timer, fires_in_order_and_not_after_it_is_cancelled) {
  timer_queue timers;
  std::vector<int> fired;
  std::binary_semaphore finished{0};
  timer last{timers, [&] { finished.release(); }};
  timer first{timers, [&] { fired.push_back(1); }};
  timer cancelled{timers, [&] { fired.push_back(2); }};
  last.schedule_at(make_deadline(1h));
  cancelled.schedule_at(make_deadline(1h));
  cancelled.cancel();
  const time_point expiry = make_deadline(20ms);
  first.schedule_at(expiry - 10ms);
  last.schedule_at(expiry);
  finished.acquire();
  EXPECT_GE(steady_clock::now(), expiry);
  EXPECT_EQ(fired, std::vector{1});
}

TEST(scheduled_task, runs_again_when_scheduled_during_a_step_and_stops_on_cancel) {
  const auto owner = runtime::create();
  std::counting_semaphore<> started{0};
  std::binary_semaphore resumed{0};
  int step_count = 0;
  scheduled_task task{owner, owner->get_background_executor(), [&](const std::stop_token& stop) {
                        started.release();
                        if (++step_count == 1) resumed.acquire();
                        EXPECT_FALSE(step_count == 3 && sleep_for({.stop = stop}, 1h));
                        return step_count == 1 ? no_deadline : make_deadline(1ms);
                      }};
  task.schedule_now();
  started.acquire();
  task.schedule_now();
  resumed.release();
  started.acquire();
  started.acquire();
  task.cancel();
  EXPECT_EQ(step_count, 3);
}

TEST(scheduled_task, step_may_destroy_its_task_and_runtime) {
  std::optional<scheduled_task> task;
  std::atomic<bool> is_destroyed = false;
  auto captured = std::make_shared<int>();
  const std::weak_ptr<int> step_lifetime = captured;
  auto owner = runtime::create();
  task.emplace(owner, owner->get_background_executor(),
               [&, captured = std::move(captured)](const std::stop_token& /*stop*/) {
                 task.reset();
                 is_destroyed = true;
                 return time_point::min();
               });
  const std::weak_ptr<runtime> weak_owner = std::exchange(owner, nullptr);
  task->schedule_by(make_deadline(50ms));
  ASSERT_TRUE(wait_until([&] { return is_destroyed && step_lifetime.expired(); }));
  EXPECT_TRUE(weak_owner.expired());
}

TEST(wait_queue, only_the_first_entry_resumes_for_a_notification_or_a_poll) {
  wait_queue queue;
  wait_queue::entry first{queue};
  wait_queue::entry second{queue};
  const std::uint64_t epoch = queue.get_epoch();
  queue.notify();
  first.wait({epoch});
  const time_point deadline = make_deadline(20ms);
  second.wait({.epoch = epoch, .poll_time = steady_clock::now(), .deadline = deadline});
  EXPECT_GE(steady_clock::now(), deadline);

  const wait_request endless{queue.get_epoch()};
  const test_thread waiter{[&] { second.wait(endless); }};
  first.leave_queue();
}

TEST(manual_clock, moves_only_when_advanced_and_tells_subscribers) {
  const manual_clock clock{manual_clock::time_point{1h}};
  const auto owner = runtime::create(clock);
  int call_count = 0;
  const auto subscription = owner->subscribe_to_clock([&] { ++call_count; });
  clock.advance(4h);
  EXPECT_EQ(owner->get_time(), manual_clock::time_point{5h});
  EXPECT_EQ(call_count, 1);
  EXPECT_FAILS(clock.advance(-1ns), invalid_argument, "duration is -1 ns");
  EXPECT_FAILS(clock.advance(std::chrono::nanoseconds::max()), invalid_argument, "duration");
}

}  // namespace
}  // namespace trestle::testing
