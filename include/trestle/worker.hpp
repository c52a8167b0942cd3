#pragma once

#include <memory>
#include <stop_token>

namespace trestle {

namespace queues {
class worker_pool;
}

/// The threads that `queue::work` started. They outlast any failure of the database, which they
/// report to the observer as notices. The destructor is `stop`, except that in one of the worker's
/// own handlers it does not wait.
///
/// Any thread but the worker's own may call `stop`, `drain` and `run_until`.
class [[nodiscard]] worker {
 public:
  explicit worker(std::shared_ptr<queues::worker_pool> pool) noexcept;
  worker(worker&&) noexcept = default;
  worker& operator=(worker&&) noexcept = default;
  ~worker() = default;

  /// Starts no more jobs, and does not wait. A handler may call it.
  void request_stop() const noexcept;

  /// Starts no more jobs, releases those that were taken but not started, and returns once the
  /// running ones have finished and their outcomes are stored.
  void stop() const;

  /// Works until the queue has no ready, delayed or leased job, and then stops. Throws `error` if
  /// the database cannot tell, and then keeps working.
  void drain() const;

  /// Works until a stop is requested, through `token` or `request_stop`, and then stops.
  void run_until(const std::stop_token& token) const;

 private:
  std::shared_ptr<queues::worker_pool> pool_;
};

}  // namespace trestle
