#include "sql/jobs/leased_range_cache.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "sql/jobs/statement.hpp"
#include "sql/scalar.hpp"

namespace trestle::sql::jobs {
namespace {

/// Visiting fewer leased jobs costs less than checking the validity of a range.
constexpr std::int64_t min_range_job_count = 256;
constexpr std::size_t max_range_count = 256;
/// A search ends after this many priorities without a range.
constexpr int max_miss_count = 4;
/// Bounds the effect of a writer that does not raise the epoch, and of a restored backup.
constexpr std::chrono::microseconds max_range_lifetime = std::chrono::seconds{5};
constexpr std::size_t max_cached_queue_count = 1000;
constexpr int max_backoff_factor = 64;

statement& select_from_ready(statement& select, queue_ref queue, std::string_view columns) {
  select << "SELECT " << columns << " FROM " << queue.driver.get_tables().jobs_in_order;
  return select.where(queue.name, storage_state::ready);
}

std::optional<std::int64_t> find_next_sort_key(session& reader, queue_ref queue,
                                               std::int64_t after) {
  statement select{queue.driver};
  select_from_ready(select, queue, "sort_key")
      << " AND sort_key > " << after << " ORDER BY sort_key LIMIT 1";
  return select.query_integer(reader);
}

/// The jobs that follow a position within its sort key, up to the first that is claimable.
struct leased_run {
  job_id last_id = 0;
  std::int64_t job_count = 0;
  std::optional<std::int64_t> first_lease_end = {};
};

leased_run measure_leased_run(session& reader, queue_ref queue, job_position after,
                              std::int64_t time, job_id commit_horizon) {
  statement first{queue.driver};
  select_from_ready(first, queue, "id")
      << " AND sort_key = " << after.sort_key << " AND id > " << after.id
      << " AND lease_until <= " << time << " ORDER BY id LIMIT 1";
  const auto claimable_id = first.query_integer(reader);
  leased_run run{.last_id =
                     claimable_id ? std::min(commit_horizon, *claimable_id - 1) : commit_horizon};
  if (run.last_id <= after.id) return {.last_id = after.id};

  statement totals{queue.driver};
  select_from_ready(totals, queue, "COUNT(*), MIN(lease_until)")
      << " AND sort_key = " << after.sort_key << " AND id > " << after.id
      << " AND id <= " << run.last_id;
  totals.for_each_row(reader, [&](const row& result) {
    run.job_count = result.integer(0);
    run.first_lease_end = get_optional_integer(result, 1);
  });
  return run;
}

/// Extends `ranges` if they are still valid, and otherwise starts again. It needs no snapshot: the
/// epoch is read first, so any later change that matters makes the result invalid.
leased_ranges extend_ranges(session& reader, queue_ref queue, leased_ranges ranges,
                            job_id commit_horizon, time_point soft_deadline) {
  const std::int64_t epoch = queue.driver.read_epoch(reader, queue.name);
  const std::int64_t time = queue.driver.get_storage().read_time(reader);
  if (epoch != ranges.epoch || time >= ranges.valid_until) {
    ranges = {.epoch = epoch, .valid_until = time + max_range_lifetime.count()};
  }
  std::int64_t sort_key = std::numeric_limits<std::int64_t>::min();
  for (int miss_count = 0; miss_count < max_miss_count && ranges.ends.size() < max_range_count;) {
    const auto next_sort_key = find_next_sort_key(reader, queue, sort_key);
    if (!next_sort_key) break;
    sort_key = *next_sort_key;
    const auto end = std::ranges::lower_bound(ranges.ends, sort_key, {}, &job_position::sort_key);
    const bool exists = end != ranges.ends.end() && end->sort_key == sort_key;
    const leased_run run =
        measure_leased_run(reader, queue, {sort_key, exists ? end->id : 0}, time, commit_horizon);
    if (exists || run.job_count >= min_range_job_count) {
      (exists ? end : ranges.ends.insert(end, {sort_key, 0}))->id = run.last_id;
      ranges.valid_until =
          std::min(ranges.valid_until, run.first_lease_end.value_or(ranges.valid_until));
    } else {
      ++miss_count;
    }
    if (steady_clock::now() >= soft_deadline) break;
  }
  return ranges.ends.empty() || time >= ranges.valid_until ? leased_ranges{} : ranges;
}

leased_ranges search_ranges(const ports::call_context& context, queue_ref queue,
                            const leased_ranges& previous, time_point soft_deadline) {
  database& source = queue.driver.get_database();
  job_id max_id = 0;
  source.read_latest(context, [&](session& reader) {
    const std::string select = "SELECT MAX(id) FROM " + queue.driver.get_tables().jobs;
    max_id = query_integer(reader, select).value_or(0);
  });
  const job_id commit_horizon = queue.driver.get_commit_horizon(context, max_id);
  leased_ranges ranges;
  source.read_latest(context, [&](session& reader) {
    ranges = extend_ranges(reader, queue, previous, commit_horizon, soft_deadline);
  });
  return ranges;
}

}  // namespace

leased_ranges leased_range_cache::get_ranges(const ports::call_context& context, queue_ref queue,
                                             time_point soft_deadline) {
  std::unique_lock lock{mutex_};
  const auto found = queues_.find(queue.name);
  if (found == queues_.end()) return {};
  queue_entry entry = found->second;
  if (entry.excess_duration < entry.search_threshold) return std::move(entry.ranges);
  // Concurrent claims use the previous ranges meanwhile.
  found->second.excess_duration = entry.excess_duration = {};
  lock.unlock();

  const auto start = steady_clock::now();
  entry.ranges = search_ranges(context, queue, entry.ranges, soft_deadline);
  entry.backoff_factor =
      entry.ranges.ends.empty() ? std::min(2 * entry.backoff_factor, max_backoff_factor) : 1;
  // Searches then take at most half of the time that slow claims waste.
  entry.search_threshold = std::max<std::chrono::nanoseconds>(
      min_search_threshold * entry.backoff_factor, 2 * (steady_clock::now() - start));
  lock.lock();
  return queues_.insert_or_assign(std::string{queue.name}, std::move(entry)).first->second.ranges;
}

void leased_range_cache::record_claim(std::string_view queue, const claim_outcome& outcome,
                                      bool ranges_were_invalid) {
  constexpr std::chrono::microseconds duration_per_job{10};
  const std::scoped_lock lock{mutex_};
  min_scan_duration_ = std::min(min_scan_duration_, outcome.scan_duration);
  const auto expected = 3 * min_scan_duration_ + std::ssize(outcome.jobs) * duration_per_job;
  if (outcome.scan_duration <= expected && !ranges_were_invalid) return;
  auto found = queues_.find(queue);
  if (found == queues_.end()) {
    if (queues_.size() >= max_cached_queue_count) queues_.clear();
    found = queues_.try_emplace(std::string{queue}).first;
  }
  found->second.excess_duration += std::max(outcome.scan_duration, expected) - expected;
  if (ranges_were_invalid) found->second.ranges = {};
}

}  // namespace trestle::sql::jobs
