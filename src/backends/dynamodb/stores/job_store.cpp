#include "backends/dynamodb/stores/job_store.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "backends/dynamodb/stores/claim.hpp"
#include "backends/dynamodb/stores/job_transaction.hpp"
#include "backends/dynamodb/stores/job_writes.hpp"
#include "backends/dynamodb/stores/shard_writes.hpp"
#include "core/fail.hpp"
#include "ports/transaction_limits.hpp"

namespace trestle::dynamodb {
namespace {

/// The indexes of lease changes that share a transaction.
struct change_group {
  index_list pending;
  index_list refused;
};

std::vector<change_group> group_changes(std::span<const ports::lease_change> changes) {
  std::vector<change_group> groups;
  for (std::size_t index = 0; index < changes.size(); ++index) {
    const auto has_same_job = [&](std::size_t other_index) {
      return changes[other_index].of.id == changes[index].of.id;
    };
    if (groups.empty() || groups.back().pending.size() == max_changes_per_transaction ||
        std::ranges::any_of(groups.back().pending, has_same_job)) {
      groups.emplace_back();
    }
    groups.back().pending.push_back(index);
  }
  return groups;
}

/// The longest prefix of `jobs` that fits in one transaction.
std::span<const ports::new_job> get_next_chunk(const ports::queue_id& queue,
                                               std::span<const ports::new_job> jobs) {
  ports::transaction_size size;
  std::size_t count = 0;
  for (; count < jobs.size(); ++count) {
    size.add_push(queue, jobs[count]);
    if (count > 0 && !size.fits()) break;
  }
  return jobs.first(count);
}

/// A call for one job retries as any request does. A call for several is bulk work.
void run_job_tasks(const table_session& session, std::size_t job_count, std::size_t task_count,
                   table_session::task work) {
  if (job_count > 1) {
    session.run_bulk(task_count, work);
  } else {
    session.run_parallel(task_count, work);
  }
}

}  // namespace

ports::job_store::properties job_store::get_properties() const noexcept {
  return {.max_payload = ports::max_item_payload, .max_claim_count = 100, .polled = true};
}

std::vector<push_result> job_store::push(const ports::call_context& context,
                                         const ports::queue_id& queue, std::string_view producer,
                                         std::span<const ports::new_job> jobs) {
  std::vector<push_result> results;
  if (jobs.empty()) return results;
  results.reserve(jobs.size());
  const table_session session = table_->open_write_session(context);
  try {
    while (results.size() < jobs.size()) {
      const auto chunk = get_next_chunk(queue, jobs.subspan(results.size()));
      job_transaction transaction{*directory_};
      for (const ports::new_job& job : chunk) transaction.add_push(queue, producer, job);
      run_job_tasks(session, jobs.size(), 1, [&](const table_session& task, std::size_t /*index*/) {
        transaction.commit(task);
      });
      for (std::size_t index = 0; index < chunk.size(); ++index) {
        results.push_back(transaction.get_push_result(index));
      }
    }
  } catch (const error& exception) {
    if (results.empty()) throw;
    throw outcome_unknown{
        fmt::format("queue {}: the first {} of {} jobs were pushed before this error: {}",
                    quote_excerpt(queue.name), results.size(), jobs.size(), exception.cause())};
  }
  return results;
}

ports::claim_reply job_store::complete_and_claim(
    const ports::call_context& context, const ports::queue_id& queue,
    std::span<const ports::lease_change> changes,
    const std::optional<ports::claim_request>& request) {
  const table_session session = table_->open_write_session(context);
  std::vector<change_group> groups = group_changes(changes);
  std::atomic<bool> has_written = false;
  const auto commit_group = [&](const table_session& task, std::size_t group_index) {
    change_group& group = groups[group_index];
    commit_unrefused(task, *directory_, group.pending, group.refused,
                     [&](job_transaction& transaction, std::size_t index) {
                       transaction.add_lease_change(queue, changes[index], task.get_time());
                     });
    has_written = true;
  };
  ports::claim_reply reply;
  try {
    run_job_tasks(session, changes.size(), groups.size(), commit_group);
    if (request) reply = claim_jobs(session, *directory_, queue, *request);
  } catch (const error& exception) {
    if (!has_written) throw;
    throw outcome_unknown{exception.cause()};
  }
  for (const change_group& group : groups) reply.refused.append_range(group.refused);
  std::ranges::sort(reply.refused);
  return reply;
}

// A renewal is idempotent, so it needs no transaction, and fails independently of the others.
ports::renewal_reply job_store::renew_leases(const ports::call_context& context,
                                             const ports::queue_id& queue,
                                             std::span<const ports::lease_change> renewals) {
  // So many consecutive failures indicate an outage, in which each other request would time out.
  constexpr int max_failure_count = 32;
  std::atomic<int> failure_count = 0;
  std::vector<std::optional<bool>> is_applied(renewals.size());
  std::mutex mutex;  // Guards `last_exception` and `reply`.
  std::exception_ptr last_exception;
  ports::renewal_reply reply;
  const auto renew_lease = [&](const table_session& task, std::size_t index) {
    if (failure_count >= max_failure_count) return;
    const ports::lease_change& renewal = renewals[index];
    try {
      is_applied[index] =
          apply_write(task.with_context(context.with_timeout(ports::get_renewal_timeout(renewal))),
                      make_lease_write(queue.name, renewal, task.get_time()))
              .is_applied;
      failure_count = 0;
    } catch (const error& exception) {
      ++failure_count;
      const std::scoped_lock lock{mutex};
      last_exception = std::current_exception();
      reply.failure_message = exception.cause();
    }
  };
  table_->open_write_session(context).run_parallel(renewals.size(), renew_lease);
  for (std::size_t index = 0; index < renewals.size(); ++index) {
    if (!is_applied[index].has_value()) {
      reply.postponed.push_back(index);
    } else if (!*is_applied[index]) {
      reply.refused.push_back(index);
    }
  }
  if (reply.postponed.size() == renewals.size()) std::rethrow_exception(last_exception);
  return reply;
}

}  // namespace trestle::dynamodb
