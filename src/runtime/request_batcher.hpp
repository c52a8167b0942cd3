#pragma once

#include <array>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "ports/call_context.hpp"
#include "trestle/detail/function_ref.hpp"

namespace trestle {

/// Merges concurrent calls into shared requests, with no timer and no thread: calls that arrive
/// during a request form the next batch, and one of their threads executes it. Thread-safe.
template <class Call>
class request_batcher {
 public:
  using batch_function = detail::function_ref<void(std::span<Call* const>)>;

  /// Returns once `execute`, this caller's or another's, has run on a batch that includes `call`.
  /// An exception from it reaches every caller in the batch. Throws `errc::contention` if
  /// `context` is cancelled before the batch starts; after that, honouring `context` is up to
  /// `execute`.
  void submit(const ports::call_context& context, Call& call, batch_function execute) {
    const std::stop_callback on_stop{context.stop, [this] { wake_all_callers(); }};
    std::unique_lock lock{mutex_};
    const std::uint64_t batch = started_count_;
    pending_calls_.push_back(&call);
    wait_for_turn(lock, context, call, batch);
    if (finished_count_ == batch) execute_batch(lock, execute);
    const std::exception_ptr exception = copy_exception();
    // The next request starts once all callers of this one have left. Those that call again at once
    // then join it, instead of splitting into two batches that alternate.
    if (--active_count_ == 0) {
      failure_.reset();
      exception_ = nullptr;
    }
    const bool starts_next_batch = active_count_ == 0 && !pending_calls_.empty();
    lock.unlock();
    if (starts_next_batch) get_wakeup(batch + 1).notify_one();
    if (exception) std::rethrow_exception(exception);
  }

 private:
  /// At most two batches have callers: the active one and the pending one.
  std::condition_variable& get_wakeup(std::uint64_t batch) { return wakeups_[batch % 2]; }

  /// Each caller gets its own `error`, so that threads do not share an exception object.
  [[nodiscard]] std::exception_ptr copy_exception() const {
    if (!failure_) return exception_;
    const auto& [code, cause] = *failure_;
    return code == errc::outcome_unknown ? std::make_exception_ptr(outcome_unknown{cause})
                                         : std::make_exception_ptr(error{code, cause});
  }

  void wake_all_callers() {
    const std::scoped_lock lock{mutex_};
    for (std::condition_variable& wakeup : wakeups_) wakeup.notify_all();
  }

  /// Returns when `batch` has finished, or when this caller must execute it.
  void wait_for_turn(std::unique_lock<std::mutex>& lock, const ports::call_context& context,
                     Call& call, std::uint64_t batch) {
    while (finished_count_ <= batch && active_count_ > 0) {
      const bool is_pending = started_count_ == batch;
      if (is_pending && context.is_cancelled()) {
        std::erase(pending_calls_, &call);
        fail(errc::contention,
             "the call was cancelled while it waited for an earlier request; nothing was sent");
      }
      if (is_pending && context.has_deadline()) {
        get_wakeup(batch).wait_until(lock, context.deadline);
      } else {
        get_wakeup(batch).wait(lock);
      }
    }
  }

  void execute_batch(std::unique_lock<std::mutex>& lock, batch_function execute) noexcept {
    const std::uint64_t batch = started_count_++;
    active_calls_.clear();
    active_calls_.swap(pending_calls_);
    active_count_ = active_calls_.size();
    lock.unlock();
    try {
      execute(active_calls_);
    } catch (const error& failure) {
      failure_.emplace(failure.code(), failure.cause());
    } catch (...) {
      exception_ = std::current_exception();
    }
    lock.lock();
    ++finished_count_;
    // A thread that is notified under the lock would block on the lock at once.
    lock.unlock();
    get_wakeup(batch).notify_all();
    lock.lock();
  }

  std::mutex mutex_;  // Guards all members, except the last three while a batch executes.
  std::array<std::condition_variable, 2> wakeups_;
  std::vector<Call*> pending_calls_;
  std::uint64_t started_count_ = 0;
  std::uint64_t finished_count_ = 0;
  /// The callers of the active batch that have not returned yet.
  std::size_t active_count_ = 0;
  std::vector<Call*> active_calls_;
  std::optional<std::pair<errc, std::string>> failure_;
  /// An exception that is not an `error`.
  std::exception_ptr exception_;
};

}  // namespace trestle
