#include "queues/queue_client.hpp"

#include <algorithm>
#include <utility>

#include "runtime/runtime.hpp"
#include "trestle/error.hpp"

namespace trestle::queues {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t prune_batch_size = 500;
constexpr std::size_t max_merged_payload_size = std::size_t{64} << 10;

/// A store truncates a claim at large payloads and at abandoned jobs, after reading all requested
/// rows. So after either, the next claim requests few.
std::size_t get_next_claim_limit(std::span<const ports::claimed_job> jobs) {
  if (jobs.front().abandoned) return 8;
  std::size_t byte_count = 1;
  for (const ports::claimed_job& job : jobs) byte_count += job.record.payload.size();
  return std::max<std::size_t>(2, ports::max_claim_bytes * jobs.size() / byte_count);
}

}  // namespace

void queue_client::subscribe_waiters() {
  const std::scoped_lock lock{subscription_mutex_};
  if (is_subscribed_) return;
  const auto notify_waiters = [this] { waiters_.notify(); };
  channel_subscription_ = queue_.backend->notifier->subscribe(queue_.channel, notify_waiters);
  clock_subscription_ = queue_.backend->runtime->subscribe_to_clock(notify_waiters);
  is_subscribed_ = true;
}

push_result queue_client::push_job(const ports::call_context& context, ports::new_job job) {
  origin_.check_process();
  // A keyed push can wait for an open transaction, and a server can refuse a large one. Neither may
  // affect other callers' pushes.
  if (!job.key.empty() || job.payload.size() > max_merged_payload_size) {
    return push_jobs(context, {&job, 1}).front();
  }
  push_call own{std::move(job)};
  pushes_.submit(context, own, [&](std::span<push_call* const> calls) {
    std::vector<ports::new_job> jobs;
    jobs.reserve(calls.size());
    for (push_call* call : calls) jobs.push_back(std::move(call->job));
    queue_.backend->notifier->publish_early(queue_.channel);
    const auto results = push_jobs(context, jobs);
    for (std::size_t index = 0; index < calls.size(); ++index)
      calls[index]->result = results[index];
  });
  return own.result;
}

std::vector<push_result> queue_client::push_jobs(const ports::call_context& context,
                                                 std::span<const ports::new_job> jobs) {
  try {
    auto results = queue_.store.push(context, queue_.queue, queue_.options.identity, jobs);
    queue_.notify_consumers();  // For delayed jobs too, since consumers own the timer.
    has_connected_ = true;
    return results;
  } catch (const outcome_unknown&) {
    queue_.notify_consumers();
    throw;
  }
}

std::vector<std::size_t> queue_client::apply_changes(const ports::call_context& context,
                                                     std::span<const ports::lease_change> changes) {
  if (changes.empty()) return {};
  origin_.check_process();
  // Releasing a key can wait for an open transaction, which must not delay other callers.
  if (std::ranges::any_of(changes, [](const auto& change) { return !change.of.key.empty(); })) {
    return queue_.store.complete_and_claim(context, queue_.queue, changes, std::nullopt).refused;
  }
  return claims_.apply_changes(context, changes);
}

ports::claim_reply queue_client::claim_jobs(const ports::call_context& context, std::size_t limit,
                                            time_point soft_deadline) {
  origin_.check_process();
  ports::claim_reply reply;
  if (limit == 1) {
    reply = claims_.claim_job(context, soft_deadline);
  } else {
    auto request = make_claim_request(queue_, std::min(limit, claim_limit_.load()), soft_deadline);
    request.batch = true;
    reply = queue_.store.complete_and_claim(context, queue_.queue, {}, request);
    if (!reply.jobs.empty()) claim_limit_ = get_next_claim_limit(reply.jobs);
  }
  has_connected_ = true;
  return reply;
}

void queue_client::prune_if_due(const ports::call_context& context,
                                std::size_t claimed_count) noexcept {
  const time_point now = steady_clock::now();
  const bool has_backlog = (claimed_since_prune_ += claimed_count) >= prune_batch_size;
  time_point due_time = next_prune_time_;
  if ((!has_backlog && now < due_time) || context.is_cancelled()) return;
  const auto retention = queue_.options.keep_finished;
  const std::chrono::milliseconds interval =
      retention == 0ms || retention > 1min ? 1min : std::max(retention, 100ms);
  if (!next_prune_time_.compare_exchange_strong(due_time, now + interval)) return;
  // More than were claimed since the last call, so that pruning keeps up at any throughput.
  const std::size_t limit = prune_batch_size + claimed_since_prune_.exchange(0);
  try {
    const auto pruned_count = queue_.store.prune(context, queue_.queue, std::nullopt, limit, {});
    if (std::cmp_equal(pruned_count, limit)) next_prune_time_ = now + 100ms;
  } catch (...) {
    if (!context.is_cancelled()) queue_.report_failure("prune finished jobs");
  }
}

}  // namespace trestle::queues
