#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "sql/jobs/claim.hpp"
#include "sql/jobs/job_driver.hpp"

// A lease moves no row, so a claim would visit every leased job before the first claimable one.
// Once claims are measurably slow, this finds the long runs of leased jobs, which they then skip.
// Order stays strict, because a job inside such a range can become claimable in only three ways:
//
//  - Its lease expires. The ranges are valid only until the first of their leases ends.
//  - It is released, promoted or redriven. Each raises the queue's epoch, which every claim checks.
//  - Its push commits late. No range extends beyond `job_driver::get_commit_horizon`.
namespace trestle::sql::jobs {

/// This process's leased ranges for each queue. Thread-safe.
class leased_range_cache {
 public:
  /// The ranges for the next claim. First searches for more if recent claims were slow, until
  /// `soft_deadline`. Call it outside any transaction.
  [[nodiscard]] leased_ranges get_ranges(const ports::call_context& context, queue_ref queue,
                                         time_point soft_deadline);

  /// Accounts for the cost of a claim, and discards the ranges of `queue` if they were invalid.
  void record_claim(std::string_view queue, const claim_outcome& outcome, bool ranges_were_invalid);

 private:
  static constexpr std::chrono::milliseconds min_search_threshold{10};

  struct queue_entry {
    leased_ranges ranges = {};
    /// The time that claims have spent beyond their expected duration since the last search.
    std::chrono::nanoseconds excess_duration = {};
    /// The `excess_duration` that starts a search.
    std::chrono::nanoseconds search_threshold = min_search_threshold;
    /// Doubles with each search that finds no range, as on a slow network.
    int backoff_factor = 1;
  };

  /// Guards the members below.
  std::mutex mutex_;
  std::map<std::string, queue_entry, std::less<>> queues_;
  /// Starts low, in case every claim of this process is slow.
  std::chrono::nanoseconds min_scan_duration_ = std::chrono::microseconds{500};
};

}  // namespace trestle::sql::jobs
