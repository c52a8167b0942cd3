#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "core/deadline.hpp"
#include "ports/condition_store.hpp"

namespace trestle::coordination {

/// Detects dead waiters without a shared clock. While a signal is unconsumed, every live process in
/// the waiter list sends heartbeats. After `timeout`, the signalled waiter is dead, and so is each
/// that has sent no heartbeat in that time, so any number of dead waiters cost one timeout.
class failure_detector {
 public:
  /// The interval between polls, and between heartbeats, while a signal is unconsumed.
  static constexpr std::chrono::milliseconds heartbeat_interval{250};
  /// How long a waiter has to consume its signal, or to send a heartbeat.
  static constexpr std::chrono::milliseconds timeout{2000};

  struct liveness_result {
    /// This process must send a heartbeat, and notify the others so that they do too.
    bool is_heartbeat_due = false;
    std::vector<std::int64_t> dead_waiters = {};
  };

  /// Call it with each waiter list that is read.
  [[nodiscard]] liveness_result check_waiters(std::span<const ports::waiter_entry> waiters,
                                              time_point now);

  [[nodiscard]] bool has_unconsumed_signal() const noexcept { return !observations_.empty(); }

  /// Missing heartbeats prove nothing while the store is unreachable.
  void clear_observations() noexcept { observations_.clear(); }

 private:
  struct waiter_observation {
    ports::waiter_entry entry;
    time_point unchanged_since;
  };

  std::map<std::int64_t, waiter_observation> observations_;
  time_point last_poll_time_;
  time_point last_heartbeat_time_;
};

}  // namespace trestle::coordination
