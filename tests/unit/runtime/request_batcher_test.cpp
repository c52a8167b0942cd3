#include "runtime/request_batcher.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <semaphore>
#include <thread>
#include <vector>

#include "support/fails.hpp"
#include "support/process.hpp"
#include "support/test_thread.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

TEST(request_batcher, each_call_is_executed_once_and_sees_only_its_own_batch_fail) {
  struct counted_call {
    int execution_count = 0;
    bool is_in_failed_batch = false;
  };
  request_batcher<counted_call> batcher;
  std::atomic<int> running_count = 0;
  int request_count = 0;
  const auto execute = [&](std::span<counted_call* const> batch) {
    EXPECT_EQ(++running_count, 1);
    const bool must_fail = ++request_count % 3 == 0;
    for (counted_call* call : batch) *call = {call->execution_count + 1, must_fail};
    std::this_thread::sleep_for(100us);
    --running_count;
    if (must_fail) fail(errc::unavailable, "the request failed");
  };
  std::vector<test_thread> callers(16);
  for (test_thread& caller : callers) {
    caller = test_thread{[&] {
      for (int round = 0; round < 300; ++round) {
        counted_call call;
        const bool has_failed =
            check_failure([&] { batcher.submit({}, call, execute); }, errc::unavailable);
        ASSERT_EQ(call.execution_count, 1);
        ASSERT_EQ(has_failed, call.is_in_failed_batch);
      }
    }};
  }
  callers.clear();
  EXPECT_LT(request_count, 16 * 300);
}

TEST(request_batcher, pending_call_leaves_at_its_deadline_or_stop_and_is_never_executed) {
  request_batcher<int> batcher;
  std::binary_semaphore started{0};
  std::binary_semaphore resumed{0};
  std::vector<int> executed;
  const auto execute = [&](std::span<int* const> batch) {
    for (const int* call : batch) executed.push_back(*call);
    if (executed.size() > 1) return;
    started.release();
    resumed.acquire();
  };
  const auto submit = [&](const ports::call_context& context, int call) {
    batcher.submit(context, call, execute);
  };
  test_thread blocked{[&] { submit({}, 1); }};
  started.acquire();
  EXPECT_FAILS(submit({make_deadline(10ms)}, 2), contention, "nothing was sent");
  {
    const test_thread stopped{[&](const std::stop_token& stop) {
      EXPECT_FAILS(submit({.stop = stop}, 3), contention, "nothing was sent");
    }};
  }
  resumed.release();
  submit({}, 4);
  EXPECT_EQ(executed, (std::vector{1, 4}));
}

}  // namespace
}  // namespace trestle::testing
