#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <vector>

#include "queues/lease.hpp"
#include "runtime/scheduled_task.hpp"
#include "trestle/detail/job_handler.hpp"
#include "trestle/queue_options.hpp"

namespace trestle::queues {

/// The implementation of `worker`. Its only threads are those that run the handler: an idle one
/// waits for jobs on behalf of all, and the runtime prefetches jobs and stores outcomes in batches
/// while they are busy. Each thread shares ownership of the pool, so a handler may destroy its
/// worker.
class worker_pool : public std::enable_shared_from_this<worker_pool> {
 public:
  /// Starts the threads. Releasing the last copy of the result stops them.
  [[nodiscard]] static std::shared_ptr<worker_pool> start(std::shared_ptr<queue_client> client,
                                                          detail::job_handler handler,
                                                          const worker_options& settings);

  worker_pool(std::shared_ptr<queue_client> client, detail::job_handler handler,
              const worker_options& settings);
  worker_pool(const worker_pool&) = delete;
  worker_pool& operator=(const worker_pool&) = delete;
  ~worker_pool();

  // As in `worker`.
  void request_stop() noexcept;
  void stop();
  void drain();
  void run_until(const std::stop_token& token);

 private:
  using pool_lock = std::unique_lock<std::mutex>;
  struct fetched_job {
    lease_ptr job;
    time_point fetch_time;
  };
  /// While it lasts, no job is fetched.
  struct quarantine {
    /// The quarantine ends early when this job's lease does.
    std::weak_ptr<lease> job = {};
    time_point end = time_point::min();
  };
  class thread_registration;

  [[nodiscard]] scheduled_task make_task(time_point (worker_pool::*step)(pool_lock&));
  void start_threads();
  void run_thread();
  void run_next_job(pool_lock& lock);
  /// Empty if the handler has moved the job elsewhere.
  [[nodiscard]] std::optional<job_outcome> call_handler(lease_ptr job) const;

  [[nodiscard]] std::size_t get_fetch_count() const;
  [[nodiscard]] time_point get_fetch_time() const;
  [[nodiscard]] bool should_prefetch() const;
  void fetch_jobs(pool_lock& lock, std::chrono::duration<double> timeout);
  void add_fetched_jobs(std::vector<lease_ptr> jobs);
  [[nodiscard]] time_point prefetch_jobs(pool_lock& lock);

  [[nodiscard]] time_point get_release_time() const;
  void release_fetched_jobs();
  [[nodiscard]] time_point get_flush_time() const;
  [[nodiscard]] time_point flush_due_outcomes(pool_lock& lock);
  void store_outcomes(pool_lock& lock);
  void store_final_outcomes(pool_lock& lock);

  [[nodiscard]] bool is_stopping() const noexcept { return stop_.stop_requested(); }
  [[nodiscard]] bool is_own_thread();
  void check_caller();
  /// Requests a stop, and waits for it unless the caller is one of `own_threads_`.
  void close() noexcept;
  void join_threads() noexcept;

  const std::shared_ptr<queue_client> client_;
  const detail::job_handler handler_;
  const std::size_t thread_count_;
  const std::size_t max_batch_size_;
  std::stop_source stop_;

  std::mutex mutex_;  // Guards all members below, except the two tasks.
  /// An idle thread may have a job to run, or may have to fetch.
  std::condition_variable thread_wakeup_;
  /// For `drain`, `run_until` and `stop`.
  std::condition_variable progress_;
  std::vector<std::thread> threads_;
  std::size_t live_thread_count_ = 0;
  /// The threads that are running this pool's code, and so must not wait for it.
  std::vector<std::thread::id> own_threads_;
  bool has_finished_ = false;

  std::deque<fetched_job> fetched_jobs_;
  bool is_fetching_ = false;
  /// Grows with the size of the last claim, which bounds the rows that a claim reads in vain.
  std::size_t fetch_limit_ = thread_count_;
  /// The last claim returned as many jobs as it requested.
  bool is_backlogged_ = false;
  int fetch_failure_count_ = 0;
  time_point next_fetch_time_ = time_point::min();
  quarantine quarantine_;
  std::size_t running_count_ = 0;
  /// A moving average. Until there is one, nothing is prefetched.
  std::optional<std::chrono::nanoseconds> handler_duration_;

  std::vector<job_outcome> outcomes_;
  time_point oldest_outcome_time_;
  /// Jobs that have been fetched, and whose outcomes are not stored yet.
  std::size_t unfinished_count_ = 0;
  std::uint64_t stored_batch_count_ = 0;
  int store_failure_count_ = 0;
  time_point next_store_time_ = time_point::min();

  scheduled_task prefetch_task_;
  scheduled_task outcome_task_;
};

}  // namespace trestle::queues
