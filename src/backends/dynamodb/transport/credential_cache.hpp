#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>

#include "backends/dynamodb/transport/process_local.hpp"
#include "ports/call_context.hpp"
#include "runtime/runtime.hpp"
#include "trestle/options.hpp"

namespace trestle::dynamodb {

/// Fetches credentials within the context's deadline, or throws `error`.
using credential_source = std::function<aws_credentials(const ports::call_context&)>;
using shared_credentials = std::shared_ptr<const aws_credentials>;

/// Caches credentials, and refreshes them before they expire. One fetch runs at a time, on the
/// runtime's request executor, so it continues when a caller that waits for it is cancelled.
/// A caller waits only if no cached credentials are usable. Thread-safe.
class credential_cache {
 public:
  credential_cache(std::shared_ptr<runtime> owner, credential_source source,
                   std::chrono::milliseconds fetch_timeout);
  credential_cache(const credential_cache&) = delete;
  credential_cache& operator=(const credential_cache&) = delete;
  /// Stops a running fetch, and waits for it.
  ~credential_cache();

  /// `now` is the service's time.
  [[nodiscard]] shared_credentials get_credentials(const ports::call_context& context,
                                                   std::chrono::sys_seconds now);

  /// Fetches again, because the service rejected `rejected`. Returns whether the keys changed.
  [[nodiscard]] bool replace_credentials(const ports::call_context& context,
                                         const shared_credentials& rejected,
                                         std::chrono::sys_seconds now);

 private:
  struct fetch {
    std::chrono::sys_seconds start_time;
    /// Set by the thread that runs it.
    std::atomic<bool> is_started = false;
    bool is_finished = false;
    /// Neither is set if it ended because the caller that ran it was cancelled.
    shared_credentials result;
    std::exception_ptr exception;
  };

  struct state {
    std::mutex mutex;  // Guards the members below, and all of a `fetch` but `is_started`.
    std::condition_variable_any fetch_finished;
    shared_credentials current;
    std::chrono::sys_seconds refresh_time = {};
    /// When the source last returned the keys that the service had rejected.
    std::chrono::sys_seconds unchanged_time = {};
    std::shared_ptr<fetch> pending_fetch;
  };

  using lock_type = std::unique_lock<std::mutex>;

  /// Does nothing if a fetch is pending. Requires the mutex.
  void start_fetch(state& cache, std::chrono::sys_seconds now);
  shared_credentials wait_for_fetch(const ports::call_context& context, lock_type& lock,
                                    std::chrono::sys_seconds now);
  /// Requires that this thread has set `task.is_started`, and does not hold the mutex.
  void run_fetch(const ports::call_context& context, fetch& task) noexcept;

  std::shared_ptr<runtime> runtime_;
  credential_source source_;
  std::chrono::milliseconds fetch_timeout_;
  std::stop_source stop_source_;
  process_local<state> state_;
};

}  // namespace trestle::dynamodb
