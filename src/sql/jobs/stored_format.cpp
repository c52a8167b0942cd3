#include "sql/jobs/stored_format.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>

namespace trestle::sql::jobs {
namespace {

/// Indexes into `metadata_columns`.
namespace column {
enum index : std::uint8_t {
  id,
  lane,
  sort_key,
  lease_until,
  priority,
  attempts,
  fence,
  dedup_key,
  status,
  last_error,
  pushed_by,
  pushed_at,
  due_at,
  taken_by,
  taken_at,
  finished_at,
  cancelled,
  payload,
};
}  // namespace column
static_assert(column::payload + 1 == record_column_count);

job_state decode_state(const row& result, std::int64_t current_time) {
  switch (static_cast<storage_state>(result.integer(column::lane))) {
    case storage_state::ready:
      return result.integer(column::lease_until) > current_time ? job_state::leased
                                                                : job_state::ready;
    case storage_state::delayed:
      return result.integer(column::sort_key) > current_time ? job_state::delayed
                                                             : job_state::ready;
    case storage_state::dead: return job_state::dead;
    case storage_state::finished: break;
  }
  return result.integer(column::cancelled) != 0 ? job_state::cancelled : job_state::done;
}

}  // namespace

std::optional<std::int64_t> get_due_time(const ports::new_job& job, std::int64_t push_time) {
  if (!is_delayed(job)) return std::nullopt;
  const std::int64_t delay_end = push_time + job.delay.count();
  return job.at ? std::max(delay_end, job.at->time_since_epoch().count()) : delay_end;
}

job_record decode_record(const row& result, std::int64_t current_time) {
  const auto get_text = [&](column::index index) {
    return result.is_null(index) ? std::string{} : std::string{result.bytes(index)};
  };
  const auto get_time = [&](column::index index) {
    const std::int64_t stored = result.integer(index);
    return stored == 0 ? std::nullopt : std::optional{to_timestamp(stored)};
  };
  const bool awaits_promotion =
      static_cast<storage_state>(result.integer(column::lane)) == storage_state::delayed;
  const std::int64_t due_time =
      result.integer(awaits_promotion ? column::sort_key : column::due_at);
  const std::int64_t push_time = result.integer(column::pushed_at);
  // A fixed-size column pads it with NULs.
  const std::string_view consumer =
      result.is_null(column::taken_by) ? "" : result.bytes(column::taken_by);
  return {{.id = result.integer(column::id),
           .state = decode_state(result, current_time),
           .priority = static_cast<std::int32_t>(result.integer(column::priority)),
           .attempt = static_cast<int>(result.integer(column::attempts)),
           .fence = result.integer(column::fence),
           .key = get_text(column::dedup_key),
           .status = get_text(column::status),
           .last_error = get_text(column::last_error),
           .pushed_by = get_text(column::pushed_by),
           .pushed_at = to_timestamp(push_time),
           .due_at = to_timestamp(std::max(push_time, due_time)),
           .taken_by = std::string{consumer.substr(0, consumer.find('\0'))},
           .taken_at = get_time(column::taken_at),
           .finished_at = get_time(column::finished_at)},
          get_text(column::payload)};
}

bool has_lease(const row& result) { return result.integer(column::lease_until) != 0; }

timestamp to_timestamp(std::int64_t microseconds) {
  constexpr std::int64_t max_magnitude = timestamp::duration::max().count() / 1000;
  return timestamp{
      std::chrono::microseconds{std::clamp(microseconds, -max_magnitude, max_magnitude)}};
}

}  // namespace trestle::sql::jobs
