#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "trestle/detail/function_ref.hpp"

namespace trestle {

/// Runs tasks in FIFO order on at most `max_thread_count` threads. A thread starts when a task
/// finds none idle, and exits after a short idle period. Thread-safe.
class executor {
 public:
  using task = std::move_only_function<void()>;

  explicit executor(std::size_t max_thread_count);
  executor(const executor&) = delete;
  executor& operator=(const executor&) = delete;
  ~executor() { shut_down(); }

  /// `work` must not throw. It must not wait for another posted task that has not started, because
  /// every thread may be busy. Throws `std::system_error` only if no thread exists or can start.
  void post(task work);

  /// Calls `work` with each index below `count`, at most `concurrency` at once, and waits for all.
  /// The calling thread takes part, so calls may nest. Rethrows the first exception, after which no
  /// further call starts.
  void run_parallel(std::size_t count, std::size_t concurrency,
                    detail::function_ref<void(std::size_t)> work);

  [[nodiscard]] bool has_queued_tasks() const;

  /// Discards the queued tasks and all later ones, and waits for those running on other threads.
  void shut_down() noexcept;

 private:
  struct state;

  std::shared_ptr<state> state_;  // Shared with the threads, since a task may destroy the executor.
};

}  // namespace trestle
