#include "sql/jobs/claim.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

#include "sql/jobs/statement.hpp"

namespace trestle::sql::jobs {
namespace {

std::vector<ports::claimed_job> lock_first_jobs(session& writer, const job_driver& driver,
                                                const claim_scan& scan, bool is_batch,
                                                scan_summary& summary) {
  std::vector<ports::claimed_job> jobs;
  if (scan.limit == 0) return jobs;
  std::size_t payload_bytes = 0;
  driver.lock_claimable(writer, scan, summary, [&](const row& result) {
    const bool abandoned = has_lease(result);
    const bool must_be_alone = abandoned && is_batch;
    if (must_be_alone && !jobs.empty()) return false;
    jobs.push_back({.record = decode_record(result, summary.time), .abandoned = abandoned});
    payload_bytes += jobs.back().record.payload.size();
    return !must_be_alone && jobs.size() < scan.limit && payload_bytes < ports::max_claim_bytes;
  });
  return jobs;
}

void start_leases(session& writer, queue_ref queue, const ports::claim_request& request,
                  std::int64_t time, std::span<ports::claimed_job> jobs) {
  std::vector<job_position> positions;
  positions.reserve(jobs.size());
  for (ports::claimed_job& job : jobs) {
    job_record& record = job.record;
    positions.push_back({get_sort_key(record.priority), record.id});
    record.state = job_state::leased;
    record.taken_by = request.consumer;
    record.taken_at = to_timestamp(time);
    ++record.attempt;
    ++record.fence;
  }
  const bool counts_attempt = !request.batch || jobs.size() == 1;
  for (const auto chunk : std::views::chunk(std::span{positions}, max_position_count)) {
    statement update{queue.driver, time};
    update << "UPDATE " << queue.driver.get_tables().jobs_by_position
           << " SET lease_until = " << now{request.lease}
           << ", fence = fence + 1, taken_at = " << now{}
           << ", taken_by = " << bound{request.consumer}
           << (counts_attempt ? ", attempts = attempts + 1" : "");
    update.where_leased(queue.name, chunk).defer(writer);
  }
}

std::optional<std::chrono::microseconds> get_next_due(const claim_scan& scan,
                                                      const scan_summary& summary) {
  constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();
  const std::int64_t next_time =
      std::min({summary.first_due_time.value_or(never), summary.first_lease_end.value_or(never),
                scan.skipped.ends.empty() ? never : scan.skipped.valid_until});
  if (next_time == never) return std::nullopt;
  return std::chrono::microseconds{std::max(next_time, summary.time) - summary.time};
}

/// Removes the part of `scan` that `summary` shows to be invalid, and returns whether there was
/// one.
bool remove_invalid_hint(claim_scan& scan, const scan_summary& summary) {
  if (!scan.skipped.ends.empty() &&
      (summary.epoch != scan.skipped.epoch || summary.time >= scan.skipped.valid_until)) {
    scan.skipped = {};
    return true;
  }
  if (summary.is_cursor_valid) return false;
  scan.cursor.reset();
  return true;
}

}  // namespace

claim_outcome claim_jobs(session& writer, job_driver& driver, claim_scan& scan,
                         const ports::claim_request& request, bool ignores_due_jobs) {
  const auto start = steady_clock::now();
  claim_outcome outcome;
  scan_summary summary;
  do {
    outcome.jobs = lock_first_jobs(writer, driver, scan, request.batch, summary);
    if (outcome.jobs.empty()) summary = driver.read_summary(writer, scan);
    outcome.scan_duration = steady_clock::now() - start;
    const bool has_due_job = summary.first_due_time && *summary.first_due_time <= summary.time;
    if (has_due_job && scan.limit > 0 && !ignores_due_jobs) {
      return {.promote_until = summary.time};
    }
  } while (remove_invalid_hint(scan, summary));

  if (outcome.jobs.empty()) {
    outcome.next_due = get_next_due(scan, summary);
  } else {
    start_leases(writer, {driver, scan.queue}, request, summary.time, outcome.jobs);
  }
  return outcome;
}

}  // namespace trestle::sql::jobs
