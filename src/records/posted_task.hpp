#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <utility>

#include "runtime/executor.hpp"

namespace trestle::records {

/// Work that is posted to an executor, and that its owner runs itself if no thread has started it.
/// Destruction cancels it, or else waits for it. For one thread.
template <class Result>
class posted_task {
 public:
  posted_task(executor& target, std::packaged_task<Result()> work)
      : result_{work.get_future()}, state_{std::make_shared<state>(std::move(work))} {
    target.post([shared = state_] { shared->run_if_unclaimed(); });
  }
  posted_task(posted_task&&) noexcept = default;
  posted_task& operator=(posted_task&&) = delete;
  ~posted_task() {
    if (result_.valid() && !try_cancel()) result_.wait();
  }

  /// Returns the result or rethrows the exception. Call it at most once, and not after a cancel.
  [[nodiscard]] Result get_result() {
    state_->run_if_unclaimed();
    return result_.get();
  }

  /// Returns true, and the work never runs, unless it has started.
  [[nodiscard]] bool try_cancel() noexcept {
    if (state_->is_claimed.test_and_set()) return false;
    result_ = {};
    return true;
  }

 private:
  struct state {
    void run_if_unclaimed() {
      if (!is_claimed.test_and_set()) work();
    }

    std::packaged_task<Result()> work;
    std::atomic_flag is_claimed = {};
  };

  std::future<Result> result_;
  std::shared_ptr<state> state_;
};

}  // namespace trestle::records
