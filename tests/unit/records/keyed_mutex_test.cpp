#include "runtime/keyed_mutex.hpp"

#include <gtest/gtest.h>

#include <optional>

#include "support/fails.hpp"
#include "support/process.hpp"
#include "support/test_thread.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

TEST(keyed_mutex, passes_a_value_only_to_a_waiting_thread) {
  keyed_mutex mutex;
  std::optional<keyed_mutex::lock> owner{mutex.acquire({}, "key")};
  owner->value = "item";
  EXPECT_EQ(mutex.acquire({}, "other key").value, "");
  test_thread waiter{[&] { EXPECT_EQ(mutex.acquire({}, "key").value, "item"); }};
  ASSERT_TRUE(wait_until([&] { return owner->has_waiters(); }));
  owner.reset();
  waiter.join();
  EXPECT_EQ(mutex.acquire({}, "key").value, "");
}

TEST(keyed_mutex, wait_ends_at_the_deadline_or_stop) {
  keyed_mutex mutex;
  const keyed_mutex::lock owner = mutex.acquire({}, "key");
  test_thread{[&] {
    EXPECT_FAILS(mutex.acquire({.deadline = make_deadline(1ms)}, "key"), unavailable, "cancelled");
  }}.join();
  const test_thread stopped{[&](const std::stop_token& stop) {
    EXPECT_FAILS(mutex.acquire({.stop = stop}, "key"), unavailable, "cancelled");
  }};
  EXPECT_TRUE(wait_until([&] { return owner.has_waiters(); }));
}

TEST(keyed_mutex, does_not_wait_in_a_cycle) {
  keyed_mutex mutex;
  std::optional<keyed_mutex::lock> first{mutex.acquire({}, "first")};
  // Any wait would throw.
  const ports::call_context expired{.deadline = make_deadline(0s)};
  EXPECT_NO_THROW(std::ignore = mutex.acquire(expired, "first"));
  const test_thread other{[&] {
    const keyed_mutex::lock second = mutex.acquire({}, "second");
    std::ignore = mutex.acquire({}, "first");
  }};
  ASSERT_TRUE(wait_until([&] { return first->has_waiters(); }));
  EXPECT_NO_THROW(std::ignore = mutex.acquire(expired, "second"));
  first.reset();
}

}  // namespace
}  // namespace trestle::testing
