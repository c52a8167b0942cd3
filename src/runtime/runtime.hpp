#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "ports/notifier.hpp"
#include "runtime/executor.hpp"
#include "runtime/fork_guard.hpp"
#include "runtime/keyed_mutex.hpp"
#include "runtime/timer.hpp"
#include "trestle/manual_clock.hpp"

namespace trestle {

/// The threads, timers and clock of one database. An idle runtime has at most one thread, that of
/// its timers. Thread-safe. The accessors of executors and timers throw `error` in a forked child.
class runtime {
 public:
  /// A forked child never destroys its copy of the result.
  [[nodiscard]] static std::shared_ptr<runtime> create(std::optional<manual_clock> clock = {});

  explicit runtime(std::optional<manual_clock> clock);
  runtime(const runtime&) = delete;
  runtime& operator=(const runtime&) = delete;
  ~runtime();

  /// For requests that a caller waits for: parallel batches, shard reads and prefetched pages.
  [[nodiscard]] executor& get_request_executor() { return get_checked(request_executor_); }
  /// For work that no caller waits for: maintenance, notifications, and workers' claims and acks.
  [[nodiscard]] executor& get_background_executor() { return get_checked(background_executor_); }
  /// For lease renewal only, so that no other work can delay it.
  [[nodiscard]] executor& get_renewal_executor() { return get_checked(renewal_executor_); }
  [[nodiscard]] timer_queue& get_timers() { return get_checked(timers_); }
  /// Queues the read-modify-write callers of each record.
  [[nodiscard]] keyed_mutex& get_record_locks() { return get_checked(record_locks_); }

  /// `executor::run_parallel` on the request executor. In a forked child it runs serially.
  void run_parallel(std::size_t count, std::size_t concurrency,
                    detail::function_ref<void(std::size_t)> work) {
    request_executor_.run_parallel(count, is_inherited() ? 1 : concurrency, work);
  }

  /// Whether this is a copy in a forked child, which has none of the threads.
  [[nodiscard]] bool is_inherited() const noexcept { return origin_.is_inherited(); }

  /// The wall-clock time of an embedded database: that of `options::clock`, or the system's.
  /// Deadlines and timers always use `steady_clock`.
  [[nodiscard]] std::chrono::system_clock::time_point get_time() const noexcept {
    return clock_ ? clock_->get_time() : std::chrono::system_clock::now();
  }
  [[nodiscard]] bool has_manual_clock() const noexcept { return clock_.has_value(); }

  /// Calls `callback`, which must not block, after each `manual_clock::advance`. Returns null
  /// without a manual clock.
  [[nodiscard]] std::unique_ptr<ports::notifier::subscription> subscribe_to_clock(
      std::function<void()> callback) const;

 private:
  template <class Member>
  Member& get_checked(Member& member) const {
    origin_.check_process();
    return member;
  }

  fork_guard origin_;
  std::optional<manual_clock> clock_;
  keyed_mutex record_locks_;
  executor request_executor_{256};
  executor background_executor_{32};
  executor renewal_executor_{16};
  timer_queue timers_;  // Last, so that it stops before the executors to which it posts.
};

}  // namespace trestle
