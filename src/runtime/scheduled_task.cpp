#include "runtime/scheduled_task.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

namespace trestle {

struct scheduled_task::state : std::enable_shared_from_this<state> {
  state(timer_queue& timers, executor& step_executor, step_function function)
      : target{step_executor}, step{std::move(function)} {
    due_timer.emplace(timers, [this] {
      const std::scoped_lock lock{mutex};
      dispatch_step();
    });
  }

  /// Posts the step if it is due, and otherwise arms the timer. Requires `mutex`.
  void dispatch_step() {
    if (is_posted || stop.stop_requested()) return;
    if (due_time > steady_clock::now()) {
      due_timer->schedule_at(due_time);
      return;
    }
    try {
      target.post([self = shared_from_this()] { self->run_step(); });
      is_posted = true;
    } catch (const std::system_error&) {
      due_timer->schedule_at(make_deadline(std::chrono::milliseconds{10}));  // No thread can start.
    }
  }

  void run_step() {
    std::unique_lock lock{mutex};
    while (!stop.stop_requested()) {
      due_time = no_deadline;
      running_thread = std::this_thread::get_id();
      lock.unlock();
      const time_point next_time = step(stop.get_token());
      lock.lock();
      running_thread = {};
      due_time = std::min(due_time, next_time);
      // After a cancellation the executor may no longer exist.
      if (stop.stop_requested()) break;
      if (due_time > steady_clock::now() || target.has_queued_tasks()) break;
    }
    is_posted = false;
    step_finished.notify_all();
    dispatch_step();
  }

  executor& target;
  step_function step;
  std::stop_source stop;
  std::mutex mutex;  // Guards all members below.
  std::condition_variable step_finished;
  time_point due_time = no_deadline;
  /// The step is queued in the executor, or running.
  bool is_posted = false;
  std::thread::id running_thread;
  /// Destroyed by `cancel`, because this state may outlive the runtime.
  std::optional<timer> due_timer;
  std::once_flag timer_destroyed;
};

scheduled_task::scheduled_task(std::shared_ptr<runtime> owner, executor& target, step_function step)
    : runtime_{std::move(owner)},
      state_{make_process_bound<state>(runtime_->get_timers(), target, std::move(step))} {}

void scheduled_task::schedule_by(time_point time) {
  if (origin_.is_inherited()) return;
  const std::scoped_lock lock{state_->mutex};
  if (time >= state_->due_time) return;
  state_->due_time = time;
  state_->dispatch_step();
}

void scheduled_task::cancel() noexcept {
  if (origin_.is_inherited()) return;
  state_->stop.request_stop();
  {
    std::unique_lock lock{state_->mutex};
    state_->step_finished.wait(lock, [this] {
      return state_->running_thread == std::thread::id{} ||
             state_->running_thread == std::this_thread::get_id();
    });
  }
  std::call_once(state_->timer_destroyed, [this] { state_->due_timer.reset(); });
}

}  // namespace trestle
