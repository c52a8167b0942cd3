#include "backends/mysql/jobs/scan_cursors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sql/scalar.hpp"
#include "trestle/error.hpp"

namespace trestle::mysql {
namespace {

using sql::jobs::scan_cursor;

/// Visiting this many rows costs about as much as advancing a cursor.
constexpr std::int64_t max_wasted_visit_count = 500;
/// The duration of a claim without a cursor that counts as one wasted visit.
constexpr std::chrono::microseconds wasted_visit_duration{40};
constexpr std::size_t max_cursor_count = 1000;
/// Bounds the effect of rows that another program wrote, and of a restored backup.
constexpr std::chrono::seconds cursor_lifetime{10};

}  // namespace

std::optional<scan_cursor> scan_cursors::get_cursor(const ports::call_context& context,
                                                    std::string_view queue) {
  std::unique_lock lock{mutex_};
  const auto found = queues_.find(queue);
  if (found == queues_.end()) return std::nullopt;
  queue_progress& shared = found->second;
  if (shared.cursor && steady_clock::now() >= shared.expiry) shared = {};
  if (shared.wasted_visit_count < max_wasted_visit_count) return shared.cursor;
  shared.wasted_visit_count = shared.claimed_count = 0;
  queue_progress progress = shared;
  lock.unlock();
  try {
    advance_cursor(context, queue, progress);
  } catch (const error&) {
    progress = {};  // The claim works without a cursor, and reports the error if it persists.
  }
  lock.lock();
  queues_.insert_or_assign(std::string{queue}, progress);
  return progress.cursor;
}

void scan_cursors::record_claim(std::string_view queue, std::span<const ports::claimed_job> claimed,
                                std::chrono::nanoseconds head_scan_duration) {
  const std::string name{queue};
  const std::scoped_lock lock{mutex_};
  if (queues_.size() >= max_cursor_count && !queues_.contains(name)) queues_.clear();
  queue_progress& progress = queues_[name];
  progress.sort_key = sql::jobs::get_sort_key(claimed.back().record.priority);
  progress.claimed_count += std::ssize(claimed);
  progress.wasted_visit_count +=
      progress.claimed_count + head_scan_duration / wasted_visit_duration;
  max_committed_id_ = std::max(max_committed_id_, claimed.back().record.id);
}

job_id scan_cursors::get_commit_horizon(const ports::call_context& context, job_id committed_id) {
  std::unique_lock lock{mutex_};
  const job_id candidate = std::max(committed_id, std::exchange(max_committed_id_, 0));
  lock.unlock();
  bool is_idle = false;
  // Outside a transaction, so that the exclusive lock ends with the statement.
  database_.read_latest(context, [&](sql::session& reader) {
    is_idle = sql::query_integer(reader, statements_.probe_insert_barrier).has_value();
  });
  const time_point current_time = steady_clock::now();
  lock.lock();
  if (is_idle && current_time >= commit_horizon_expiry_) {
    commit_horizon_ = 0;
    commit_horizon_expiry_ = current_time + cursor_lifetime;
  }
  if (is_idle) commit_horizon_ = std::max(commit_horizon_, candidate);
  return commit_horizon_;
}

void scan_cursors::advance_cursor(const ports::call_context& context, std::string_view queue,
                                  queue_progress& progress) {
  const job_id commit_horizon = get_commit_horizon(context, 0);
  if (commit_horizon == 0) return;
  if (progress.cursor && progress.cursor->position.sort_key == progress.sort_key) {
    const auto next = read_next_cursor(context, queue, progress.cursor->position, commit_horizon);
    if (next && next->epoch == progress.cursor->epoch) {
      progress.cursor = next;
      return;
    }
  }
  progress.cursor =
      read_next_cursor(context, queue, {.sort_key = progress.sort_key}, commit_horizon);
  progress.expiry = steady_clock::now() + cursor_lifetime;
  if (!progress.cursor) {
    database_.write_one(context, statements_.count_move_to_ready,
                        std::array{sql::parameter{queue}});
  }
}

std::optional<scan_cursor> scan_cursors::read_next_cursor(const ports::call_context& context,
                                                          std::string_view queue,
                                                          sql::jobs::job_position start,
                                                          job_id max_id) const {
  const std::string select =
      fmt::format(fmt::runtime(statements_.select_cursor_limit), start.sort_key, start.id);
  std::optional<scan_cursor> cursor;
  database_.read_latest(context, [&](sql::session& reader) {
    reader.query(select, std::array<sql::parameter, 2>{queue, queue}, [&](const sql::row& result) {
      const job_id id = result.is_null(1) ? max_id : std::min(max_id, result.integer(1) - 1);
      if (!result.is_null(0)) cursor = {{start.sort_key, id}, result.integer(0)};
      return true;
    });
  });
  return cursor;
}

}  // namespace trestle::mysql
