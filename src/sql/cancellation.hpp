#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <string_view>

#include "core/deadline.hpp"
#include "ports/call_context.hpp"

// Waits that end when their `call_context` is cancelled.
namespace trestle::sql {

/// For messages: why `context` is cancelled.
[[nodiscard]] std::string_view describe_cancellation(const ports::call_context& context) noexcept;

/// Throws `errc::unavailable` if `context` is cancelled.
void throw_if_cancelled(const ports::call_context& context);

/// Blocks for `duration` or until `context` is cancelled. Returns false if it is cancelled.
[[nodiscard]] bool sleep_unless_cancelled(const ports::call_context& context,
                                          std::chrono::duration<double> duration);

/// Waits on `condition` until `predicate` holds or `context` is cancelled, and returns
/// `predicate()`.
template <class Predicate>
bool wait_unless_cancelled(const ports::call_context& context, std::condition_variable& condition,
                           std::unique_lock<std::mutex>& lock, const Predicate& predicate) {
  const auto is_finished = [&] { return predicate() || context.stop.stop_requested(); };
  const auto wait = [&](std::unique_lock<std::mutex>& held) {
    if (context.has_deadline()) {
      condition.wait_until(held, context.deadline, is_finished);
    } else {
      condition.wait(held, is_finished);
    }
  };
  if (predicate()) return true;
  if (!context.stop.stop_possible()) {
    wait(lock);
    return predicate();
  }
  // The callback takes the mutex, so it is registered and destroyed while the mutex is free.
  std::mutex& mutex = *lock.mutex();
  // Another thread can make `predicate` false again while the mutex is free.
  while (!predicate() && !context.is_cancelled()) {
    lock.unlock();
    {
      const std::stop_callback on_stop{context.stop, [&] {
                                         const std::scoped_lock held{mutex};
                                         condition.notify_all();
                                       }};
      std::unique_lock held{mutex};
      wait(held);
    }
    lock.lock();
  }
  return predicate();
}

}  // namespace trestle::sql
