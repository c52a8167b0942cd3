#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <stop_token>
#include <string>

#include "ports/call_context.hpp"
#include "runtime/runtime.hpp"
#include "trestle/detail/function_ref.hpp"
#include "trestle/error.hpp"

namespace trestle::protocol {

enum class attempt_result : std::uint8_t {
  complete,  ///< The task is finished.
  partial,   ///< Some of the task's items were processed.
  rejected,  ///< No item was processed. Throwing `ports::throttled_error` is equivalent.
};

struct batch_limits {
  std::size_t max_concurrency = 1;
  /// The maximum time during which no task makes progress.
  std::chrono::milliseconds stall_timeout = std::chrono::seconds{60};
  /// Unlike the context's stop token, this takes effect only when a task needs another attempt, and
  /// never abandons a request.
  std::stop_token retry_stop = {};
};

/// Runs the requests of one bulk call in parallel, and repeats those that are throttled or leave
/// items unprocessed. Throttling halves the concurrency and success raises it by one per round; the
/// concurrency carries over between runs. Not thread-safe.
class batch_scheduler {
 public:
  /// Makes one attempt at a task, with a context that has `fail_if_throttled` set. It is called
  /// from several threads, but never concurrently for one `task_index`.
  using attempt_function =
      detail::function_ref<attempt_result(const ports::call_context&, std::size_t task_index)>;

  batch_scheduler(runtime& threads, ports::call_context context, std::string table_name,
                  batch_limits limits);

  /// Attempts each task below `task_count` until it is complete. No further attempt starts after
  /// one throws `error`, `stall_timeout` passes without progress, or the context is cancelled.
  /// Returns the error of each incomplete task by index; only the code `outcome_unknown` means that
  /// the task's remaining items may have been written.
  [[nodiscard]] std::map<std::size_t, error> try_run(std::size_t task_count,
                                                     attempt_function attempt);

  /// Like `try_run`, but throws if a task is incomplete.
  void run(std::size_t task_count, attempt_function attempt);

 private:
  class run_state;

  runtime& runtime_;
  ports::call_context context_;
  std::string table_name_;
  batch_limits limits_;
  double concurrency_;  // Guarded by the mutex of the current `run_state`.
};

}  // namespace trestle::protocol
