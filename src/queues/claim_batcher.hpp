#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "queues/queue_context.hpp"
#include "runtime/request_batcher.hpp"

namespace trestle::queues {

/// A request for up to `limit` jobs on behalf of the handle `queue`.
[[nodiscard]] ports::claim_request make_claim_request(const queue_context& queue, std::size_t limit,
                                                      time_point soft_deadline);

/// Merges concurrent job outcomes and single-job claims into shared `complete_and_claim` requests.
/// No caller receives an error that another caller's part or deadline caused. Thread-safe.
class claim_batcher {
 public:
  explicit claim_batcher(const queue_context& queue) : queue_{queue} {}

  /// Returns the indexes of the refused changes. `changes` must not be empty.
  [[nodiscard]] std::vector<std::size_t> apply_changes(
      const ports::call_context& context, std::span<const ports::lease_change> changes);

  [[nodiscard]] ports::claim_reply claim_job(const ports::call_context& context,
                                             time_point soft_deadline);

 private:
  /// Changes to leases or, without any, a claim of one job.
  struct call {
    const ports::call_context& context;
    std::span<const ports::lease_change> changes = {};
    time_point soft_deadline = no_deadline;
    ports::claim_reply reply = {};
    /// The request also had other calls.
    bool is_shared = false;
    /// The claim must be submitted again: it yielded, or other claims got all the jobs.
    bool must_repeat = false;
    /// The claim has once let a batch of changes go first.
    bool has_yielded = false;
  };

  void submit_call(call& own);
  void execute_batch(const ports::call_context& leader, std::span<call* const> calls) const;

  const queue_context& queue_;
  request_batcher<call> batcher_;
};

}  // namespace trestle::queues
