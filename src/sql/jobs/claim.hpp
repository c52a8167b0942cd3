#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "ports/job_store.hpp"
#include "sql/jobs/job_driver.hpp"

namespace trestle::sql::jobs {

struct claim_outcome {
  std::vector<ports::claimed_job> jobs = {};
  std::optional<std::chrono::microseconds> next_due = {};
  /// Nothing was claimed, because the delayed jobs that are due by this time must first become
  /// ready: any of them may precede the first ready job.
  std::optional<std::int64_t> promote_until = {};
  /// The time spent in queries.
  std::chrono::nanoseconds scan_duration = {};
};

/// Leases the first ready jobs, in the transaction of `writer`. Removes from `scan` a cursor or
/// leased ranges that prove invalid. With `ignores_due_jobs` it never sets `promote_until`, so that
/// a steady stream of due jobs cannot starve a claim that follows a promotion.
[[nodiscard]] claim_outcome claim_jobs(session& writer, job_driver& driver, claim_scan& scan,
                                       const ports::claim_request& request, bool ignores_due_jobs);

}  // namespace trestle::sql::jobs
