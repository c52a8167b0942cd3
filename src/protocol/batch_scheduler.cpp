#include "protocol/batch_scheduler.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <ranges>
#include <utility>

#include "core/backoff.hpp"
#include "core/deadline.hpp"
#include "core/fail.hpp"
#include "runtime/sleep.hpp"

namespace trestle::protocol {

class batch_scheduler::run_state {
 public:
  run_state(batch_scheduler& scheduler, std::size_t task_count, attempt_function attempt)
      : scheduler_{scheduler},
        attempt_{attempt},
        queue_{std::from_range, std::views::iota(0UZ, task_count)} {}

  /// Returns when no task is queued. A thread that requeues a task stays, so none is left behind.
  void run_tasks() {
    std::unique_lock lock{mutex_};
    while (true) {
      // A blocked thread implies an active one, whose attempt and backoff observe the context.
      slot_released_.wait(lock, [this] { return is_finished() || has_free_slot(); });
      if (is_finished()) break;
      const std::size_t task_index = queue_.front();
      queue_.pop_front();
      ++active_count_;
      run_attempt(task_index, lock);
      --active_count_;
      slot_released_.notify_all();
    }
  }

  /// Call it after every `run_tasks` has returned.
  std::map<std::size_t, error> take_failures() {
    if (foreign_exception_) std::rethrow_exception(foreign_exception_);
    for (const std::size_t task_index : queue_) failures_.emplace(task_index, *abort_reason_);
    return std::move(failures_);
  }

 private:
  [[nodiscard]] bool is_finished() const {
    return queue_.empty() || abort_reason_ || foreign_exception_;
  }
  [[nodiscard]] bool has_free_slot() const {
    return active_count_ < static_cast<std::size_t>(scheduler_.concurrency_);
  }

  void run_attempt(std::size_t task_index, std::unique_lock<std::mutex>& lock) {
    const int start_round = round_;
    try {
      const attempt_result result = call_attempt(task_index, lock);
      record_result(result, start_round);
      if (result == attempt_result::complete) return;
      queue_.push_back(task_index);
      back_off(lock);
    } catch (const error& exception) {
      failures_.emplace(task_index, exception);
      const bool is_unknown = exception.code() == errc::outcome_unknown;
      abort(is_unknown ? errc::unavailable : exception.code(),
            is_unknown ? fmt::format("not sent, after this error: {}", exception.cause())
                       : std::string{exception.cause()});
    } catch (...) {
      foreign_exception_ = std::current_exception();
    }
  }

  /// Releases `lock` during the attempt.
  attempt_result call_attempt(std::size_t task_index, std::unique_lock<std::mutex>& lock) {
    if (scheduler_.context_.is_cancelled()) fail(errc::unavailable, "{}", describe_cancellation());
    attempt_result result = attempt_result::rejected;
    lock.unlock();
    try {
      result = attempt_(scheduler_.context_, task_index);
    } catch (const ports::throttled_error& exception) {
      lock.lock();
      throttling_cause_ = exception.cause();
      return result;
    } catch (...) {
      lock.lock();
      throw;
    }
    lock.lock();
    return result;
  }

  void record_result(attempt_result result, int start_round) {
    double& concurrency = scheduler_.concurrency_;
    if (result == attempt_result::complete) {
      concurrency = std::min(concurrency + (1 / concurrency),
                             static_cast<double>(scheduler_.limits_.max_concurrency));
    } else if (start_round == round_) {
      // The attempts that were in flight together count as one sign of overload.
      ++round_;
      ++stalled_round_count_;
      concurrency = std::max(std::min(concurrency, static_cast<double>(active_count_)) / 2, 1.0);
    }
    if (result != attempt_result::rejected) {
      stalled_round_count_ = 0;
      last_progress_ = steady_clock::now();
    }
  }

  /// The caller keeps its slot meanwhile, which limits the request rate.
  void back_off(std::unique_lock<std::mutex>& lock) {
    using namespace std::chrono_literals;
    const std::chrono::duration<double> timeout = scheduler_.limits_.stall_timeout;
    if (stalled_round_count_ > 0 && steady_clock::now() - last_progress_ >= timeout) {
      abort(errc::unavailable,
            fmt::format("table {} processed no item for {} s (batch_stall_timeout): {}",
                        quote_excerpt(scheduler_.table_name_), timeout.count(), throttling_cause_));
    }
    if (scheduler_.limits_.retry_stop.stop_requested()) {
      abort(errc::unavailable, describe_cancellation());
    }
    if (abort_reason_) return;
    const auto delay = get_backoff(stalled_round_count_, 25ms, 1s);
    scheduler_.context_.record_retry();
    lock.unlock();
    const bool has_slept = sleep_for(scheduler_.context_, delay);
    lock.lock();
    if (!has_slept) abort(errc::unavailable, describe_cancellation());
  }

  [[nodiscard]] std::string describe_cancellation() const {
    return fmt::format("the batch on table {} was stopped or reached its deadline",
                       quote_excerpt(scheduler_.table_name_));
  }

  void abort(errc code, std::string_view cause) {
    if (!abort_reason_) abort_reason_.emplace(code, cause);
  }

  batch_scheduler& scheduler_;
  const attempt_function attempt_;
  std::mutex mutex_;  // Guards all members below.
  std::condition_variable slot_released_;
  std::deque<std::size_t> queue_;
  std::size_t active_count_ = 0;
  /// Incremented whenever the concurrency is reduced.
  int round_ = 0;
  int stalled_round_count_ = 0;
  time_point last_progress_ = steady_clock::now();
  std::string throttling_cause_ = "every item was returned as unprocessed";
  /// The error of the tasks that are still queued.
  std::optional<error> abort_reason_;
  std::exception_ptr foreign_exception_;
  std::map<std::size_t, error> failures_;
};

batch_scheduler::batch_scheduler(runtime& threads, ports::call_context context,
                                 std::string table_name, batch_limits limits)
    : runtime_{threads},
      context_{std::move(context)},
      table_name_{std::move(table_name)},
      limits_{std::move(limits)},
      concurrency_{static_cast<double>(limits_.max_concurrency)} {
  context_.fail_if_throttled = true;
}

std::map<std::size_t, error> batch_scheduler::try_run(std::size_t task_count,
                                                      attempt_function attempt) {
  run_state state{*this, task_count, attempt};
  const std::size_t thread_count = std::min(task_count, limits_.max_concurrency);
  runtime_.run_parallel(thread_count, thread_count,
                        [&](std::size_t /*thread_index*/) { state.run_tasks(); });
  return state.take_failures();
}

void batch_scheduler::run(std::size_t task_count, attempt_function attempt) {
  const auto failures = try_run(task_count, attempt);
  for (const error& failure : failures | std::views::values) {
    if (failure.code() == errc::outcome_unknown) throw outcome_unknown{failure.cause()};
  }
  if (!failures.empty()) throw error{failures.begin()->second};
}

}  // namespace trestle::protocol
