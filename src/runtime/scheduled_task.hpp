#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "core/deadline.hpp"
#include "runtime/runtime.hpp"

namespace trestle {

/// Recurring background work that holds no thread between its steps. Steps never overlap. Declare
/// it after the members that its step uses. Thread-safe; in a forked child every call does nothing.
class scheduled_task {
 public:
  /// Returns when to run again, or `no_deadline`. Must not throw. The token is set by `cancel`.
  using step_function = std::move_only_function<time_point(const std::stop_token&)>;

  /// `target` is one of the executors of `owner`. Nothing runs until it is scheduled.
  scheduled_task(std::shared_ptr<runtime> owner, executor& target, step_function step);
  scheduled_task(const scheduled_task&) = delete;
  scheduled_task& operator=(const scheduled_task&) = delete;
  ~scheduled_task() { cancel(); }

  /// Ensures that a step starts at or before `time`, or else as soon as the running one ends. Does
  /// not block, so it may be called under a lock that the step takes.
  void schedule_by(time_point time);
  void schedule_now() { schedule_by(time_point::min()); }

  /// Requests a stop, and waits for a step that is running on another thread. None starts later.
  void cancel() noexcept;

 private:
  struct state;

  std::shared_ptr<runtime> runtime_;
  std::shared_ptr<state> state_;  // Shared with a posted step, which may destroy this object.
  fork_guard origin_;
};

}  // namespace trestle
