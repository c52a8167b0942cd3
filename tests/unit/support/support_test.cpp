// Other suites rely on these helpers to detect failures, so they are tested themselves.

#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <chrono>
#include <latch>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <thread>
#include <vector>

#include "support/resource_usage.hpp"
#include "support/test_thread.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

void throw_in_thread() {
  const test_thread thread{[] { throw std::runtime_error{"disk full"}; }};
}

TEST(test_thread, exception_fails_the_test) {
  EXPECT_NONFATAL_FAILURE_ON_ALL_THREADS(throw_in_thread(), "disk full");
}

TEST(test_thread, passes_the_stop_token_and_arguments) {
  int result = 0;
  {
    std::vector<test_thread> threads;
    threads.emplace_back(
        [&](const std::stop_token& stop, std::unique_ptr<int> value) {
          while (!stop.stop_requested()) std::this_thread::yield();
          result = *value;
        },
        std::make_unique<int>(7));
  }
  EXPECT_EQ(result, 7);
}

TEST(resource_usage, process_cpu_time_includes_other_threads) {
  const auto process_start = get_process_cpu_time();
  const auto thread_start = get_thread_cpu_time();
  test_thread{[] {
    while (get_thread_cpu_time() < 50ms) {
    }
  }}.join();
  EXPECT_GE(get_process_cpu_time() - process_start, 50ms);
  EXPECT_LT(get_thread_cpu_time() - thread_start, 50ms);
}

TEST(resource_usage, thread_count_includes_a_new_thread) {
  std::latch counted{1};
  const test_thread first{[&] { counted.wait(); }};
  const auto count = get_thread_count();
  EXPECT_GE(count, 2U);
  counted.count_down();
}

}  // namespace
}  // namespace trestle::testing
