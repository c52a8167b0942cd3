#include "sql/jobs/store.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "sql/jobs/claim.hpp"
#include "sql/jobs/inspection.hpp"
#include "sql/jobs/lease_changes.hpp"
#include "sql/jobs/maintenance.hpp"
#include "sql/jobs/renewal.hpp"

namespace trestle::sql::jobs {
namespace {

using ports::call_context;
using ports::queue_id;

bool releases_a_lease(lease_changes changes) {
  return std::ranges::contains(changes, ports::lease_change::kind::release,
                               &ports::lease_change::action);
}

/// Commits `changes` together with what `claim` does, and returns the indexes of those refused.
std::vector<std::size_t> commit_changes(const call_context& context, queue_ref queue,
                                        lease_changes changes, database::work claim) {
  std::vector<std::size_t> refused;
  const auto finish_transaction = [&](session& writer) {
    release_keys_of_ended_jobs(writer, queue, changes, refused);
    claim(writer);
    if (releases_a_lease(changes)) {
      queue.driver.raise_epoch(writer, queue.name, epoch_cause::lease_released);
    }
  };
  database& target = queue.driver.get_database();
  const transaction_end end = target.run_transaction(context, [&](session& writer) {
    if (!apply_in_groups(writer, queue, changes)) return transaction_end::rollback;
    finish_transaction(writer);
    return transaction_end::commit;
  });
  if (end == transaction_end::rollback) {
    // Only one statement for each change shows which were refused.
    target.write(context, [&](session& writer) {
      refused = apply_individually(writer, queue, changes);
      finish_transaction(writer);
    });
  }
  return refused;
}

}  // namespace

store::store(std::unique_ptr<job_driver> driver)
    : driver_{std::move(driver)},
      migrator_{driver_->get_dialect(),
                driver_->get_storage().table_prefix,
                {"jobs:" + driver_->get_tables().jobs, driver_->get_migrations()}} {}

ports::job_store::properties store::get_properties() const noexcept {
  // Even with every byte escaped, a payload fits a server's packet of 16 MiB.
  return {.max_payload = std::size_t{4} << 20, .max_claim_count = 1000};
}

job_driver& store::prepare_driver(const call_context& context) {
  migrator_.migrate(context, driver_->get_database());
  return *driver_;
}

std::vector<push_result> store::push(const call_context& context, const queue_id& queue,
                                     std::string_view producer,
                                     std::span<const ports::new_job> jobs) {
  return prepare_driver(context).push_jobs(context, {queue.name, producer, jobs});
}

std::vector<push_result> store::push_external(const call_context& context, session& external,
                                              const push_request& request) {
  auto results = driver_->push_external(context, external, migrator_, request);
  if (!results) {
    fail(errc::invalid_argument,
         "queue {} is not in the database of the joined connection, which uses another server, "
         "schema or file",
         quote_excerpt(request.queue));
  }
  return *std::move(results);
}

ports::claim_reply store::complete_and_claim(const call_context& context, const queue_id& queue,
                                             lease_changes changes,
                                             const std::optional<ports::claim_request>& request) {
  const queue_ref target = prepare_queue(context, queue);
  if (request) return claim_after_changes(context, target, changes, *request);
  if (changes.size() == 1 && changes.front().of.key.empty() && !releases_a_lease(changes)) {
    if (commit_change(context, target, changes.front())) return {};
    return {.refused = {0}};
  }
  return {.refused = commit_changes(context, target, changes, [](session& /*writer*/) {})};
}

ports::claim_reply store::claim_after_changes(const call_context& context, queue_ref queue,
                                              lease_changes changes,
                                              const ports::claim_request& request) {
  claim_scan scan{queue.name, request.limit, driver_->get_scan_cursor(context, queue.name)};
  // A released job may be inside a leased range, and the epoch is raised only after the claim.
  if (request.limit > 0 && !releases_a_lease(changes)) {
    scan.skipped = leased_ranges_.get_ranges(context, queue, request.soft_deadline);
  }
  const bool had_ranges = !scan.skipped.ends.empty();
  const auto start = steady_clock::now();
  claim_outcome outcome;
  auto refused = commit_changes(context, queue, changes, [&](session& writer) {
    outcome = claim_jobs(writer, *driver_, scan, request, false);
  });
  try {
    if (outcome.promote_until) {
      if (!promote_due_jobs(context, queue, *outcome.promote_until, request.soft_deadline)) {
        return {.refused = std::move(refused), .next_due = std::chrono::microseconds::zero()};
      }
      scan = {queue.name, request.limit};
      driver_->get_database().write(context, [&](session& writer) {
        outcome = claim_jobs(writer, *driver_, scan, request, true);
      });
    }
  } catch (const error& failure) {
    if (changes.empty()) throw;
    throw outcome_unknown{failure.cause()};
  }
  leased_ranges_.record_claim(queue.name, outcome, had_ranges && scan.skipped.ends.empty());
  if (!outcome.jobs.empty()) {
    last_claimed_priority_ = outcome.jobs.front().record.priority;
    driver_->record_claim(queue.name, outcome.jobs,
                          scan.cursor ? steady_clock::duration{} : steady_clock::now() - start);
  }
  return {std::move(refused), std::move(outcome.jobs), outcome.next_due};
}

ports::renewal_reply store::renew_leases(const call_context& context, const queue_id& queue,
                                         lease_changes renewals) {
  return jobs::renew_leases(context, prepare_queue(context, queue), renewals);
}

std::vector<job_record> store::peek(const call_context& context, const queue_id& queue,
                                    std::size_t limit) {
  if (!has_tables(context)) return {};
  return peek_jobs(context, {*driver_, queue.name}, limit);
}

std::vector<job_record> store::list_dead_jobs(const call_context& context, const queue_id& queue,
                                              job_id after, std::size_t limit) {
  if (!has_tables(context)) return {};
  return jobs::list_dead_jobs(context, {*driver_, queue.name}, after, limit);
}

std::optional<job_record> store::find_job(const call_context& context, const queue_id& queue,
                                          job_id id) {
  if (!has_tables(context)) return std::nullopt;
  return jobs::find_job(context, {*driver_, queue.name}, id);
}

queue_stats store::get_stats(const call_context& context, const queue_id& queue) {
  if (!has_tables(context)) return {};
  return read_stats(context, {*driver_, queue.name});
}

std::vector<queue_id> store::list_queues(const call_context& context) {
  if (!has_tables(context)) return {};
  return jobs::list_queues(context, *driver_);
}

bool store::set_status(const call_context& context, const queue_id& queue, job_id id,
                       std::string_view status) {
  return set_job_status(context, prepare_queue(context, queue),
                        {get_sort_key(last_claimed_priority_), id}, status);
}

bool store::cancel(const call_context& context, const queue_id& queue, job_id id,
                   std::chrono::microseconds retention) {
  return cancel_job(context, prepare_queue(context, queue), id, retention);
}

std::int64_t store::redrive(const call_context& context, const queue_id& queue,
                            std::optional<job_id> id, const batch_observer& progress) {
  return redrive_jobs(context, prepare_queue(context, queue), id, progress);
}

std::int64_t store::clear(const call_context& context, const queue_id& queue,
                          const batch_observer& progress) {
  return clear_jobs(context, prepare_queue(context, queue), progress);
}

std::int64_t store::prune(const call_context& context, const queue_id& queue,
                          std::optional<std::chrono::microseconds> age, std::size_t limit,
                          const batch_observer& progress) {
  return prune_jobs(context, prepare_queue(context, queue), age, limit, progress);
}

std::string store::get_ddl() { return migrator_.get_script(); }

}  // namespace trestle::sql::jobs
