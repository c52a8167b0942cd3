#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "ports/notifier.hpp"
#include "queues/claim_batcher.hpp"
#include "queues/lease_renewer.hpp"
#include "queues/queue_context.hpp"
#include "runtime/fork_guard.hpp"
#include "runtime/request_batcher.hpp"
#include "runtime/wait_queue.hpp"

namespace trestle::queues {

/// The state shared by the copies of one queue handle and the jobs taken through them. It sends
/// their requests, and merges concurrent ones. Thread-safe. Create it with `make_process_bound`.
class queue_client {
 public:
  explicit queue_client(queue_context queue) : queue_{std::move(queue)} {}

  [[nodiscard]] const queue_context& get_context() const noexcept { return queue_; }
  [[nodiscard]] const fork_guard& get_origin() const noexcept { return origin_; }
  [[nodiscard]] wait_queue& get_waiters() noexcept { return waiters_; }
  [[nodiscard]] lease_renewer& get_renewer() noexcept { return renewer_; }

  /// Whether a push or a claim has succeeded, so that the backend is known to be set up.
  [[nodiscard]] bool has_connected() const noexcept { return has_connected_; }

  [[nodiscard]] bool is_subscribed() const noexcept { return is_subscribed_; }
  /// Makes the queue's notifications reach `get_waiters()`, from now on. Idempotent.
  void subscribe_waiters();

  [[nodiscard]] push_result push_job(const ports::call_context& context, ports::new_job job);
  [[nodiscard]] std::vector<push_result> push_jobs(const ports::call_context& context,
                                                   std::span<const ports::new_job> jobs);

  /// Returns the indexes of the refused changes.
  [[nodiscard]] std::vector<std::size_t> apply_changes(
      const ports::call_context& context, std::span<const ports::lease_change> changes);

  /// Polls the queue once, for up to `limit` jobs that go to one consumer.
  [[nodiscard]] ports::claim_reply claim_jobs(const ports::call_context& context, std::size_t limit,
                                              time_point soft_deadline = no_deadline);

  /// Removes some finished jobs if that is due, after a claim of `claimed_count` jobs.
  void prune_if_due(const ports::call_context& context, std::size_t claimed_count) noexcept;

  /// Until this time, a dropped job is left to its lease instead of being retried at once.
  std::atomic<time_point> drop_backoff_end = time_point::min();

 private:
  struct push_call {
    ports::new_job job;
    push_result result = {};
  };

  queue_context queue_;
  fork_guard origin_;
  request_batcher<push_call> pushes_;
  claim_batcher claims_{queue_};
  std::atomic<bool> has_connected_ = false;
  std::atomic<std::size_t> claim_limit_ = queue_.limits.max_claim_count;
  std::atomic<std::size_t> claimed_since_prune_ = 0;
  std::atomic<time_point> next_prune_time_ = time_point::min();
  wait_queue waiters_;
  std::mutex subscription_mutex_;  // Guards the two subscriptions.
  std::unique_ptr<ports::notifier::subscription> channel_subscription_;
  std::unique_ptr<ports::notifier::subscription> clock_subscription_;
  std::atomic<bool> is_subscribed_ = false;
  lease_renewer renewer_{queue_};
};

}  // namespace trestle::queues
