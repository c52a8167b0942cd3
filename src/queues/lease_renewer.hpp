#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <stop_token>
#include <vector>

#include "queues/queue_context.hpp"
#include "runtime/scheduled_task.hpp"

namespace trestle::queues {

/// The state that a lease shares with its renewer.
struct lease_term {
  ports::delivery delivery;
  /// Measured from before the request that began or renewed it, so never later than the store's.
  std::atomic<time_point> expiry;
  /// A renewal was refused.
  std::atomic<bool> is_lost = false;
  /// The holder no longer needs the lease.
  std::atomic<bool> has_ended = false;
};

/// Renews the leases of one queue handle, many in each request. Thread-safe.
class lease_renewer {
 public:
  explicit lease_renewer(const queue_context& queue);

  /// Renews `term` until it is lost or has ended.
  void add_term(std::shared_ptr<lease_term> term);

 private:
  using term_list = std::vector<std::shared_ptr<lease_term>>;

  [[nodiscard]] time_point renew_due_terms(const std::stop_token& stop);
  void renew_terms(const term_list& terms, const std::stop_token& stop) const;
  void remove_finished_terms();

  const queue_context& queue_;
  std::mutex mutex_;  // Guards the next three members.
  term_list terms_;
  std::size_t compaction_size_ = 0;
  bool is_scheduled_ = false;
  scheduled_task task_;
};

}  // namespace trestle::queues
