#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "core/deadline.hpp"

namespace trestle {

class timer;

/// Runs the callbacks of timers on one thread, which starts with the first timer. Thread-safe.
class timer_queue {
 public:
  timer_queue() = default;
  timer_queue(const timer_queue&) = delete;
  timer_queue& operator=(const timer_queue&) = delete;
  ~timer_queue() { shut_down(); }

  /// Waits for a running callback. No timer fires afterwards.
  void shut_down() noexcept;

 private:
  friend class timer;
  using timer_map = std::multimap<time_point, timer*>;

  void run_timers();

  std::mutex mutex_;  // Guards all members below, and `timer::entry_`.
  std::condition_variable wakeup_;
  std::condition_variable callback_finished_;
  timer_map timers_;
  /// When the thread next wakes. Only an earlier timer needs to notify it.
  time_point wakeup_time_ = no_deadline;
  const timer* running_timer_ = nullptr;
  bool is_shut_down_ = false;
  std::thread thread_;
};

/// A reusable one-shot timer, which must not outlive its queue. Thread-safe.
class timer {
 public:
  /// `callback` runs on the queue's thread. It must not block, throw, or destroy the timer or
  /// queue.
  timer(timer_queue& queue, std::move_only_function<void()> callback)
      : queue_{queue}, callback_{std::move(callback)} {}
  timer(const timer&) = delete;
  timer& operator=(const timer&) = delete;
  ~timer() { cancel(); }

  /// Replaces any earlier expiry time. `no_deadline` disarms the timer. Does not block.
  void schedule_at(time_point expiry);

  /// Disarms the timer, and waits for a callback that is running.
  void cancel() noexcept;

 private:
  friend class timer_queue;

  void remove_entry() noexcept;

  timer_queue& queue_;
  std::move_only_function<void()> callback_;
  std::optional<timer_queue::timer_map::iterator> entry_;
};

}  // namespace trestle
