#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "backends/mysql/jobs/statements.hpp"
#include "ports/job_store.hpp"
#include "sql/jobs/job_driver.hpp"

// InnoDB keeps deleted rows until no snapshot needs them, and a claim would visit them all. A scan
// cursor lets it start after them. Order stays strict, because no job appears before one unnoticed:
//
//  - A push holds a shared lock on the insert barrier row from before it draws an id until it
//    commits. So once that row has been locked exclusively, no job can appear below an earlier id.
//  - Every move to the ready state raises the count in the queue's epoch row.
//  - A leased job keeps its position, and a cursor never advances past an existing row.
//  - A claim that uses a cursor checks the epoch, and checks for jobs of a higher priority.
//
// The epoch row is the first of its queue, so it also ends the scans of the preceding queue.
namespace trestle::mysql {

/// This process's scan cursor for each busy queue. Thread-safe.
class scan_cursors {
 public:
  scan_cursors(sql::database& target, const job_statements& statements)
      : database_{target}, statements_{statements} {}

  /// First advances the cursor, if that saves more than it costs. That happens before a claim and
  /// not after one, whose leases nothing would renew meanwhile.
  [[nodiscard]] std::optional<sql::jobs::scan_cursor> get_cursor(const ports::call_context& context,
                                                                 std::string_view queue);

  // These implement the functions of `job_driver`. `claimed` is not empty.
  void record_claim(std::string_view queue, std::span<const ports::claimed_job> claimed,
                    std::chrono::nanoseconds head_scan_duration);
  [[nodiscard]] job_id get_commit_horizon(const ports::call_context& context, job_id committed_id);

 private:
  struct queue_progress {
    std::optional<sql::jobs::scan_cursor> cursor = {};
    time_point expiry = {};
    /// Of the last job claimed.
    std::int64_t sort_key = 0;
    /// The jobs claimed since the cursor last advanced. Every later claim visits their rows.
    std::int64_t claimed_count = 0;
    /// An estimate of the number of such visits.
    std::int64_t wasted_visit_count = 0;
  };

  void advance_cursor(const ports::call_context& context, std::string_view queue,
                      queue_progress& progress);
  /// The furthest cursor after `start`, with an id up to `max_id`. Absent without an epoch row.
  [[nodiscard]] std::optional<sql::jobs::scan_cursor> read_next_cursor(
      const ports::call_context& context, std::string_view queue, sql::jobs::job_position start,
      job_id max_id) const;

  sql::database& database_;
  const job_statements& statements_;
  /// Guards the members below.
  std::mutex mutex_;
  std::map<std::string, queue_progress, std::less<>> queues_;
  /// Of the jobs claimed since the last probe of the insert barrier.
  job_id max_committed_id_ = 0;
  /// No uncommitted push has an id up to this one.
  job_id commit_horizon_ = 0;
  /// Ids can decrease when a backup is restored, so `commit_horizon_` starts again after this time.
  time_point commit_horizon_expiry_ = {};
};

}  // namespace trestle::mysql
