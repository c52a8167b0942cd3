#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "ports/call_context.hpp"

namespace trestle {

/// Serialises the threads that work on one key, and passes a value from each to the next.
/// It reduces conflicts between optimistic writers, and does not guarantee mutual exclusion: it
/// admits a second thread rather than deadlock or stall. Thread-safe.
class keyed_mutex {
  struct waiter {
    std::thread::id thread;
    std::condition_variable_any wakeup = {};
  };
  struct key_state {
    /// Identifies the current acquisition; zero when the key is free.
    std::uint64_t acquisition = 0;
    std::thread::id owner = {};
    std::list<waiter> waiters = {};
    /// When the first of `waiters` became the first.
    time_point first_waiter_time = {};
    /// The number of waiters and of `lock` objects.
    std::size_t reference_count = 0;
    std::string value = {};
  };
  using key_map = std::map<std::string, key_state>;

 public:
  /// After this long as the first waiter, a thread takes the key from its owner, which may be
  /// waiting for that thread in application code.
  static constexpr std::chrono::seconds takeover_timeout{1};

  /// Owns a key, unless it is empty. It must not outlive the mutex.
  class lock {
   public:
    lock() = default;
    lock(lock&& other) noexcept;
    lock& operator=(lock&&) = delete;
    ~lock();

    [[nodiscard]] bool has_waiters() const;

    /// Initially what the previous owner left, if a thread was waiting; passed on at destruction.
    std::string value;

   private:
    friend class keyed_mutex;

    keyed_mutex* parent_ = nullptr;
    key_map::iterator entry_;
    std::uint64_t acquisition_ = 0;
  };

  /// Waits for `key`. Returns an empty lock if waiting would deadlock, such as when this thread
  /// owns the key. Throws `errc::unavailable` if `context` is cancelled during the wait.
  [[nodiscard]] lock acquire(const ports::call_context& context, std::string key);

 private:
  [[nodiscard]] bool would_deadlock(const key_state& requested) const;
  [[nodiscard]] static bool wait_for_turn(const ports::call_context& context, key_state& state,
                                          std::unique_lock<std::mutex>& guard);
  void release_reference(key_map::iterator entry);

  std::mutex mutex_;  // Guards all members below.
  key_map keys_;
  std::uint64_t acquisition_count_ = 0;
};

}  // namespace trestle
