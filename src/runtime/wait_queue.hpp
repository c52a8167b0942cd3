#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <expected>
#include <list>
#include <mutex>
#include <optional>
#include <stop_token>

#include "core/deadline.hpp"

namespace trestle {

/// What an unfinished operation waits for before its next step.
struct wait_request {
  /// `wait_queue::get_epoch`, read before the step read the state that it waits on.
  std::uint64_t epoch = 0;
  /// When the first entry of the queue polls without a notification.
  time_point poll_time = no_deadline;
  /// When any entry resumes.
  time_point deadline = no_deadline;
  std::stop_token stop = {};
};

/// The result of an operation's step: its final value, or what to wait for.
template <class Value>
using step_result = std::expected<Value, wait_request>;

/// The FIFO queue of operations that wait for one resource. Only the first entry resumes to poll
/// the database, so the number of requests does not grow with the number of waiters. Thread-safe.
class wait_queue {
 public:
  class entry;

  [[nodiscard]] std::uint64_t get_epoch() const noexcept { return epoch_; }

  /// Increments the epoch, which resumes the first entry. Does not block.
  void notify() noexcept;

 private:
  void notify_locked() noexcept;

  std::mutex mutex_;  // Guards `entries_`, and the members of each entry.
  std::list<entry*> entries_;
  std::atomic<std::uint64_t> epoch_ = 0;
};

/// One operation's position in a queue, which it takes with its first `wait`.
class wait_queue::entry {
 public:
  explicit entry(wait_queue& queue) noexcept : queue_{queue} {}
  entry(const entry&) = delete;
  entry& operator=(const entry&) = delete;
  ~entry() { leave_queue(); }

  /// Blocks until the deadline, a stop request or `resume`. While this entry is first, it also
  /// returns at the poll time, and when the queue's epoch differs from the request's.
  void wait(const wait_request& request);

  /// Ends the current `wait`, or else the next one. Any thread may call it.
  void resume() noexcept;

  /// Gives up the position. If it was the first, the next entry is notified.
  void leave_queue() noexcept;

  /// Calls `step`, which returns a `step_result`, until it has a value, and waits between calls.
  template <class Step>
  auto run_blocking(Step step) {
    for (;;) {
      auto result = step();
      if (result) return *std::move(result);
      wait(result.error());
    }
  }

 private:
  friend class wait_queue;

  wait_queue& queue_;
  std::optional<std::list<entry*>::iterator> position_;
  std::condition_variable wakeup_;
  bool is_resumed_ = false;
};

}  // namespace trestle
