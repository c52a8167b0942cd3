#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ports/job_store.hpp"
#include "sql/session.hpp"
#include "trestle/job_info.hpp"

// The stored format of queues, which docs/queues.md specifies. Times are microseconds since 1970.
namespace trestle::sql::jobs {

/// The column `lane`, which determines the meaning of `sort_key`. Rows are ordered by queue, lane,
/// sort key and id.
enum class storage_state : std::uint8_t {
  ready = 0,     ///< The negated priority. Leased jobs keep this state, so a lease moves no row.
  delayed = 1,   ///< The time at which the job is due.
  dead = 2,      ///< The id.
  finished = 3,  ///< The time from which the row may be pruned.
};

/// Identifies a row within one queue and storage state, and orders it there.
struct job_position {
  std::int64_t sort_key = 0;
  job_id id = 0;

  auto operator<=>(const job_position&) const = default;
};

/// The sort key of a ready or leased job.
[[nodiscard]] constexpr std::int64_t get_sort_key(std::int32_t priority) {
  return -std::int64_t{priority};
}

[[nodiscard]] inline bool is_delayed(const ports::new_job& job) {
  return job.delay.count() > 0 || job.at;
}

/// The sort key of `job` if it is delayed, when it is pushed at `push_time`.
[[nodiscard]] std::optional<std::int64_t> get_due_time(const ports::new_job& job,
                                                       std::int64_t push_time);

/// The columns that `decode_record` reads, except the last, which is the payload.
inline constexpr std::string_view metadata_columns =
    "id, lane, sort_key, lease_until, priority, attempts, fence, dedup_key, status, last_error, "
    "pushed_by, pushed_at, due_at, taken_by, taken_at, finished_at, cancelled";
inline constexpr int record_column_count = 18;

/// The job in `result`, in the state that it has at `current_time`.
[[nodiscard]] job_record decode_record(const row& result, std::int64_t current_time);
/// Whether the job in `result` has a lease, expired or not.
[[nodiscard]] bool has_lease(const row& result);

[[nodiscard]] timestamp to_timestamp(std::int64_t microseconds);

}  // namespace trestle::sql::jobs
