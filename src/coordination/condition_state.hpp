#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "coordination/failure_detector.hpp"
#include "ports/backend.hpp"
#include "ports/condition_store.hpp"
#include "ports/notifier.hpp"
#include "runtime/fork_guard.hpp"
#include "runtime/wait_queue.hpp"

namespace trestle::coordination {

class waiter_registration;

/// The state that one process's waiters on one condition share. One of them at a time polls the
/// waiter list for all, so a notification costs one request however many wait. Thread-safe.
class condition_state {
 public:
  /// The one instance for `name` on this database.
  [[nodiscard]] static std::shared_ptr<condition_state> get_instance(
      std::shared_ptr<const ports::backend> backend, std::string name);
  condition_state(std::shared_ptr<const ports::backend> backend, std::string name);

  [[nodiscard]] const std::string& get_name() const noexcept { return name_; }
  [[nodiscard]] ports::condition_store& get_store() const noexcept { return *backend_->conditions; }
  [[nodiscard]] const options& get_options() const noexcept { return backend_->options; }
  void notify_waiters() const noexcept { backend_->notifier->publish(channel_); }

 private:
  friend class waiter_registration;

  /// The subscription lasts while any registration holds the result.
  [[nodiscard]] std::shared_ptr<ports::notifier::subscription> subscribe_to_channel();

  // These two require `mutex_`.
  [[nodiscard]] bool is_polling() const noexcept { return started_polls_ != finished_polls_; }
  void schedule_poll(time_point time);

  /// Reads the waiter list, acts on it, and schedules the next poll. No other poll may be running.
  /// Throws only for an error that is not transient.
  void poll_waiters(std::unique_lock<std::mutex>& lock, const ports::call_context& context);
  void update_registrations(std::span<const ports::waiter_entry> waiters);
  void remove_dead_waiters(const ports::call_context& context,
                           std::span<const ports::waiter_entry> waiters);

  const std::shared_ptr<const ports::backend> backend_;
  const std::string name_;
  const std::string channel_;
  const std::int64_t owner_;
  fork_guard origin_;
  std::atomic<bool> has_connected_ = false;
  wait_queue blocked_waiters_;
  failure_detector detector_;  // Used only by the running poll.

  std::mutex subscription_mutex_;  // Separate, since the notifier's callback takes `mutex_`.
  std::weak_ptr<ports::notifier::subscription> subscription_;

  std::mutex mutex_;  // Guards all members below, and the mutable members of each registration.
  std::map<std::int64_t, waiter_registration*> registrations_;  // By entry number.
  std::uint64_t notification_count_ = 0;
  std::uint64_t started_polls_ = 0;
  std::uint64_t finished_polls_ = 0;
  time_point next_poll_time_;
  /// The signalled entries at the last poll, oldest first.
  std::vector<std::int64_t> signalled_entries_;
  /// This process's entries that could not be removed.
  std::set<std::int64_t> orphaned_entries_;
};

}  // namespace trestle::coordination
