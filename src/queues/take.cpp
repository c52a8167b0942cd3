#include "queues/take.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/backoff.hpp"
#include "core/transient.hpp"
#include "runtime/exit_guard.hpp"

namespace trestle::queues {
namespace {

using namespace std::chrono_literals;
using std::chrono::microseconds;

/// Chooses the interval before the next poll, after each poll that claimed nothing.
class poll_schedule {
 public:
  explicit poll_schedule(const queue_context& queue) : queue_{queue} {}

  /// Call it in a catch block.
  microseconds record_failure() {
    if (failure_count_ == 0) queue_.report_failure("take a job, and will keep trying");
    return 5ms + get_backoff(increment_count(failure_count_), 20ms, 1s);
  }

  microseconds record_empty_poll(std::optional<microseconds> next_due) {
    failure_count_ = 0;
    microseconds interval = std::min(queue_.backend->notifier->get_recheck_interval(), max_period);
    if (queue_.limits.polled) {
      interval =
          std::min(interval, 10ms + get_backoff(increment_count(poll_count_), 20ms, interval));
    }
    if (next_due == 0us) {
      return std::min(interval, 100us + get_backoff(increment_count(locked_count_), 500us, 200ms));
    }
    locked_count_ = 0;
    return std::min(interval, next_due.value_or(interval));
  }

  /// A job appears to be ready but is locked, and has been for only a few polls.
  [[nodiscard]] bool expects_job() const { return locked_count_ > 0 && locked_count_ <= 6; }

 private:
  static int increment_count(int& count) { return std::exchange(count, std::min(count + 1, 30)); }

  const queue_context& queue_;
  int failure_count_ = 0;
  int poll_count_ = 0;
  int locked_count_ = 0;
};

/// One take, as a step function that never waits for a job.
class take_operation {
 public:
  using result = step_result<std::vector<lease_ptr>>;

  take_operation(const std::shared_ptr<queue_client>& client, std::size_t limit,
                 const wait_limits& limits)
      : client_{client}, limit_{limit}, limits_{limits}, schedule_{client->get_context()} {}

  result run_step() {
    const exit_guard guard;
    while (!limits_.is_stopped()) {
      const bool was_subscribed = client_->is_subscribed();
      const std::uint64_t epoch = client_->get_waiters().get_epoch();
      auto polled = poll_queue();
      if (polled) return *std::move(polled);
      const time_point poll_time = make_deadline(polled.error());
      if (limits_.is_expired()) {
        if (!may_poll_after_deadline(poll_time)) break;
        return std::unexpected{wait_request{epoch, poll_time, poll_time, limits_.get_stop_token()}};
      }
      if (was_subscribed) {
        return std::unexpected{
            wait_request{epoch, poll_time, limits_.get_deadline(), limits_.get_stop_token()}};
      }
      client_->subscribe_waiters();  // Then poll again, since a notification may have been missed.
    }
    return {};
  }

 private:
  /// Even a take that does not wait retries briefly for a job that another consumer has locked.
  [[nodiscard]] bool may_poll_after_deadline(time_point poll_time) const {
    return schedule_.expects_job() &&
           (limits_.is_immediate() || poll_time < limits_.get_deadline() + 20ms);
  }

  /// Returns the take's final result, or the interval before the next poll.
  std::expected<std::vector<lease_ptr>, microseconds> poll_queue() {
    const ports::call_context context =
        limits_.make_context(*client_->get_context().backend, !client_->has_connected());
    try {
      std::optional<microseconds> next_due;
      if (auto jobs = claim_jobs(context, next_due); !jobs.empty()) return jobs;
      has_polled_ = true;
      return std::unexpected{schedule_.record_empty_poll(next_due)};
    } catch (const error& failure) {
      if (!is_transient(failure)) throw;
      // The end of the wait is no outage if the database has answered, or is only locked.
      const bool is_reachable = has_polled_ || failure.code() == errc::contention;
      if (limits_.is_stopped() || (context.is_cancelled() && is_reachable)) return {};
      if (limits_.is_expired()) throw;
      has_polled_ = false;
      return std::unexpected{schedule_.record_failure()};
    }
  }

  /// Claims jobs, and buries those whose lease expired on their last attempt.
  std::vector<lease_ptr> claim_jobs(const ports::call_context& context,
                                    std::optional<microseconds>& next_due) const {
    const queue_context& queue = client_->get_context();
    const time_point soft_deadline = limits_.is_immediate() ? no_deadline : limits_.get_deadline();
    std::vector<lease_ptr> jobs;
    for (bool repeats = true; repeats;) {
      const time_point claim_time = steady_clock::now();
      auto reply = queue.observe_request("queue.take", context, [&](const auto& observed) {
        return client_->claim_jobs(observed, limit_, soft_deadline);
      });
      next_due = reply.jobs.empty() ? reply.next_due : 0us;
      jobs.reserve(reply.jobs.size());
      std::vector<job_outcome> exhausted;
      for (ports::claimed_job& job : reply.jobs) {
        const bool is_exhausted = job.abandoned && job.record.attempt > queue.options.max_attempts;
        if (is_exhausted) --job.record.attempt;
        auto claimed = std::make_shared<lease>(client_, std::move(job), claim_time);
        if (is_exhausted) {
          exhausted.push_back({std::move(claimed), job_outcome::kind::bury,
                               "the lease ran out: the consumer died or lost its connection"});
        } else {
          jobs.push_back(std::move(claimed));
        }
      }
      discard_jobs(*client_, exhausted, limits_, "bury jobs that have no attempt left");
      client_->prune_if_due(context, reply.jobs.size());
      repeats = jobs.empty() && !exhausted.empty() && !limits_.is_stopped() &&
                steady_clock::now() < soft_deadline;
    }
    return jobs;
  }

  const std::shared_ptr<queue_client>& client_;
  std::size_t limit_;
  const wait_limits& limits_;
  poll_schedule schedule_;
  /// The previous poll succeeded.
  bool has_polled_ = false;
};

}  // namespace

std::vector<lease_ptr> take_jobs(const std::shared_ptr<queue_client>& client, std::size_t limit,
                                 const wait_limits& limits) {
  client->get_origin().check_process();
  take_operation operation{client, limit, limits};
  return wait_queue::entry{client->get_waiters()}.run_blocking(
      [&] { return operation.run_step(); });
}

void discard_jobs(queue_client& client, std::span<const job_outcome> outcomes,
                  const wait_limits& limits, std::string_view action) {
  if (outcomes.empty()) return;
  try {
    lease::complete_jobs(limits.make_cleanup_context(), client, outcomes);
  } catch (const error&) {
    client.get_context().report_failure(action);
    for (const job_outcome& outcome : outcomes) outcome.job->abandon_lease();
  }
}

}  // namespace trestle::queues
