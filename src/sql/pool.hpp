#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "ports/call_context.hpp"
#include "sql/cancellation.hpp"

namespace trestle::sql {

/// A bounded set of connections. Thread-safe.
template <class Connection>
class pool {
 public:
  /// One slot of the pool. `connection` is null if none was idle: the holder then opens one, and
  /// resets it if it must not be reused.
  class pooled_connection {
   public:
    /// Throws `errc::unavailable` if no slot is released before the pool's timeout, or before
    /// `context` is cancelled.
    pooled_connection(pool& owner, const ports::call_context& context)
        : connection{owner.acquire_slot(context)}, owner_{owner} {}
    pooled_connection(const pooled_connection&) = delete;
    pooled_connection& operator=(const pooled_connection&) = delete;
    ~pooled_connection() { owner_.release_slot(std::move(connection)); }

    std::unique_ptr<Connection> connection;

   private:
    pool& owner_;
  };

  pool(std::size_t size, std::chrono::milliseconds timeout)
      : size_{size}, timeout_{timeout}, free_slots_(size) {}

 private:
  std::unique_ptr<Connection> acquire_slot(const ports::call_context& context) {
    std::unique_lock lock{mutex_};
    // Bypassing the waiters saves a context switch. The limit keeps them from starving.
    if (free_slots_.empty() || bypass_count_ >= size_) wait_for_slot(context, lock);
    if (!waiters_.empty()) ++bypass_count_;
    auto connection = std::move(free_slots_.back());
    free_slots_.pop_back();
    return connection;
  }

  void wait_for_slot(const ports::call_context& context, std::unique_lock<std::mutex>& lock) {
    std::condition_variable wakeup;
    waiters_.push_back(&wakeup);
    const bool has_slot = wait_unless_cancelled(context.with_timeout(timeout_), wakeup, lock, [&] {
      return waiters_.front() == &wakeup && !free_slots_.empty();
    });
    std::erase(waiters_, &wakeup);
    bypass_count_ = 0;
    if (!waiters_.empty() && free_slots_.size() > (has_slot ? 1U : 0U)) {
      waiters_.front()->notify_one();
    }
    if (has_slot) return;
    if (context.is_cancelled()) {
      fail(errc::unavailable, "{} while all {} connections (pool_size) were busy",
           describe_cancellation(context), size_);
    }
    fail(errc::unavailable, "all {} connections (pool_size) were busy for {} ms", size_,
         timeout_.count());
  }

  void release_slot(std::unique_ptr<Connection> connection) noexcept {
    const std::scoped_lock lock{mutex_};
    // Open connections are acquired first, starting with the most recently used.
    const auto position = connection ? free_slots_.end() : free_slots_.begin();
    free_slots_.insert(position, std::move(connection));
    if (!waiters_.empty()) waiters_.front()->notify_one();
  }

  const std::size_t size_;
  const std::chrono::milliseconds timeout_;
  std::mutex mutex_;  // Guards all members below.
  std::vector<std::unique_ptr<Connection>> free_slots_;
  std::deque<std::condition_variable*> waiters_;
  std::size_t bypass_count_ = 0;
};

}  // namespace trestle::sql
