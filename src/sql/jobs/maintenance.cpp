#include "sql/jobs/maintenance.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "sql/jobs/keys.hpp"
#include "sql/jobs/lease_changes.hpp"
#include "sql/jobs/statement.hpp"

namespace trestle::sql::jobs {
namespace {

/// Rows of one queue and storage state, as they were read.
struct job_batch {
  storage_state state = storage_state::ready;
  /// Ascending; at most `max_position_count`.
  std::vector<job_position> positions = {};
  /// The deduplication key of each job that has one.
  std::map<job_id, std::string> keys = {};

  /// Adds a row that starts with `batch_columns`.
  void add_row(const row& result) {
    positions.push_back({result.integer(0), result.integer(1)});
    if (!result.is_null(2)) keys.emplace(result.integer(1), result.bytes(2));
  }

  [[nodiscard]] std::vector<key_holder> get_key_holders() const {
    std::vector<key_holder> holders;
    holders.reserve(keys.size());
    for (const auto& [id, key] : keys) holders.push_back({key, id});
    return holders;
  }
};

constexpr std::string_view batch_columns = "sort_key, id, dedup_key";

struct batch_scan {
  storage_state state;
  /// Appends further conditions, each starting with " AND".
  detail::function_ref<void(statement&)> append_filter;
  std::size_t limit = std::numeric_limits<std::size_t>::max();
  time_point soft_deadline = no_deadline;
};

struct scan_totals {
  std::int64_t changed_count = 0;
  /// False if the soft deadline ended the scan.
  bool is_complete = true;
};

job_batch read_batch(const ports::call_context& context, queue_ref queue, const batch_scan& scan,
                     std::optional<job_position> after, std::size_t limit) {
  statement select{queue.driver};
  select << "SELECT " << batch_columns << " FROM " << queue.driver.get_tables().jobs_in_order;
  scan.append_filter(select.where(queue.name, scan.state));
  if (after) {
    select << " AND sort_key >= " << after->sort_key << " AND NOT (sort_key = " << after->sort_key
           << " AND id <= " << after->id << ")";
  }
  select << " ORDER BY sort_key, id LIMIT " << static_cast<std::int64_t>(limit);
  job_batch batch;
  queue.driver.get_database().read_latest(context, [&](session& reader) {
    batch = {.state = scan.state};
    select.for_each_row(reader, [&](const row& result) { batch.add_row(result); });
  });
  return batch;
}

/// Calls `update` for each batch of `scan`. It returns the number of jobs that it changed.
scan_totals update_in_batches(const ports::call_context& context, queue_ref queue,
                              const batch_scan& scan, const batch_observer& progress,
                              detail::function_ref<std::int64_t(const job_batch&)> update) {
  scan_totals totals;
  std::optional<job_position> last_position;
  for (std::size_t remaining = scan.limit; remaining > 0;) {
    const std::size_t limit = std::min(remaining, max_position_count);
    const job_batch batch = read_batch(context, queue, scan, last_position, limit);
    if (batch.positions.empty()) break;
    const std::int64_t changed_count = update(batch);
    totals.changed_count += changed_count;
    if (progress) progress(changed_count);
    if (batch.positions.size() < limit) break;
    totals.is_complete = steady_clock::now() < scan.soft_deadline;
    if (!totals.is_complete) break;
    last_position = batch.positions.back();
    remaining -= limit;
  }
  return totals;
}

/// Where the jobs with the ids of `positions` are now: one batch for each storage state in use.
std::vector<job_batch> locate_jobs(const ports::call_context& context, queue_ref queue,
                                   std::span<const job_position> positions) {
  statement select{queue.driver};
  select << "SELECT " << batch_columns << ", lane FROM " << queue.driver.get_tables().jobs_by_id
         << " WHERE queue = " << bound{queue.name} << " AND lane >= 0 AND id IN (";
  for (const job_position& position : positions) {
    select << (&position == positions.data() ? "" : ",") << position.id;
  }
  select << ") ORDER BY lane, sort_key, id";
  std::vector<job_batch> batches;
  queue.driver.get_database().read_latest(context, [&](session& reader) {
    batches.clear();
    select.for_each_row(reader, [&](const row& result) {
      const auto state = static_cast<storage_state>(result.integer(3));
      if (batches.empty() || batches.back().state != state) batches.push_back({.state = state});
      batches.back().add_row(result);
    });
  });
  return batches;
}

std::optional<job_batch> locate_job(const ports::call_context& context, queue_ref queue,
                                    job_id id) {
  const job_position position{.id = id};
  std::vector<job_batch> batches = locate_jobs(context, queue, {&position, 1});
  if (batches.empty()) return std::nullopt;
  return std::move(batches.front());
}

/// Locks and returns the rows of `batch` that have not moved.
job_batch lock_batch(session& writer, queue_ref queue, const job_batch& batch,
                     std::string_view lock_clause) {
  statement select{queue.driver};
  select << "SELECT " << batch_columns << " FROM " << queue.driver.get_tables().jobs_by_position;
  select.where(queue.name, batch.state, batch.positions) << lock_clause;
  job_batch locked{.state = batch.state};
  select.for_each_row(writer, [&](const row& result) { locked.add_row(result); });
  std::ranges::sort(locked.positions);
  return locked;
}

std::int64_t delete_rows(session& writer, queue_ref queue, const job_batch& batch) {
  if (batch.positions.empty()) return 0;
  statement deletion{queue.driver};
  deletion << queue.driver.get_tables().delete_by_position;
  return deletion.where(queue.name, batch.state, batch.positions).execute(writer).rows;
}

/// Deletes the rows of `batch` that have not moved, frees their keys, and returns their number.
///
/// A job may return to a position that it has left, out of lock order. So this waits for a row only
/// while it holds no other: it skips locked rows, and waits for the first if all were skipped.
std::int64_t delete_available_jobs(const ports::call_context& context, queue_ref queue,
                                   const job_batch& batch) {
  const dialect& syntax = queue.driver.get_dialect();
  std::int64_t deleted_count = 0;
  const auto try_delete = [&](const job_batch& candidates, std::string_view lock_clause) {
    queue.driver.get_database().write(context, [&](session& writer) {
      const job_batch locked = lock_batch(writer, queue, candidates, lock_clause);
      deleted_count = delete_rows(writer, queue, locked);
      if (locked.state < storage_state::dead) release_keys(writer, queue, locked.get_key_holders());
    });
    return deleted_count > 0;
  };
  if (!try_delete(batch, syntax.exclusive_lock_or_skip)) {
    try_delete({batch.state, {batch.positions.front()}}, syntax.exclusive_lock);
  }
  return deleted_count;
}

/// Deletes the jobs of `batch`, including those that have moved since it was read.
std::int64_t delete_jobs_in_any_state(const ports::call_context& context, queue_ref queue,
                                      const job_batch& batch) {
  std::int64_t deleted_count = 0;
  for (std::vector pending{batch}; !pending.empty();) {
    const job_batch next = std::move(pending.back());
    pending.pop_back();
    const std::int64_t count = delete_available_jobs(context, queue, next);
    deleted_count += count;
    if (count < std::ssize(next.positions)) {
      pending.append_range(locate_jobs(context, queue, next.positions));
    }
  }
  return deleted_count;
}

/// Acquires the keys of the dead jobs in `batch`, and returns the positions of those that may
/// become ready: the jobs without a key, and those that acquired theirs.
std::vector<job_position> reacquire_keys(session& writer, queue_ref queue, const job_batch& batch) {
  if (batch.keys.empty()) return batch.positions;
  job_batch locked = lock_batch(writer, queue, batch, queue.driver.get_dialect().exclusive_lock);
  const std::vector<key_holder> candidates = locked.get_key_holders();
  const std::vector<job_id> holder_ids = acquire_keys(writer, queue, candidates);
  for (const auto [candidate, holder_id] : std::views::zip(candidates, holder_ids)) {
    if (holder_id != candidate.id) {
      std::erase_if(locked.positions, [&](job_position each) { return each.id == candidate.id; });
    }
  }
  return std::move(locked.positions);
}

}  // namespace

bool promote_due_jobs(const ports::call_context& context, queue_ref queue, std::int64_t time,
                      time_point soft_deadline) {
  const auto append_filter = [&](statement& target) { target << " AND sort_key <= " << time; };
  const auto promote = [&](const job_batch& batch) {
    statement update{queue.driver};
    update << "UPDATE " << queue.driver.get_tables().jobs_by_position
           << " SET due_at = sort_key, lane = 0, sort_key = -priority";
    // A job may have been promoted, taken and delayed again since the batch was read.
    append_filter(update.where(queue.name, batch.state, batch.positions));
    std::int64_t promoted_count = 0;
    queue.driver.get_database().write(context, [&](session& writer) {
      promoted_count = update.execute(writer).rows;
      if (promoted_count == 0) return;
      queue.driver.raise_epoch(writer, queue.name, epoch_cause::moved_to_ready);
    });
    return promoted_count;
  };
  const batch_scan scan{.state = storage_state::delayed,
                        .append_filter = append_filter,
                        .soft_deadline = soft_deadline};
  return update_in_batches(context, queue, scan, {}, promote).is_complete;
}

std::int64_t redrive_jobs(const ports::call_context& context, queue_ref queue,
                          std::optional<job_id> id, const batch_observer& progress) {
  const auto append_filter = [&](statement& select) {
    if (id) select << " AND sort_key = " << *id;
  };
  const auto redrive = [&](const job_batch& batch) {
    std::int64_t redriven_count = 0;
    queue.driver.get_database().write(context, [&](session& writer) {
      redriven_count = 0;
      const std::vector<job_position> positions = reacquire_keys(writer, queue, batch);
      if (positions.empty()) return;
      statement update{queue.driver};
      update << "UPDATE " << queue.driver.get_tables().jobs_by_position
             << " SET lane = 0, sort_key = -priority, attempts = 0, finished_at = 0";
      redriven_count = update.where(queue.name, batch.state, positions).execute(writer).rows;
      queue.driver.raise_epoch(writer, queue.name, epoch_cause::moved_to_ready);
    });
    return redriven_count;
  };
  return update_in_batches(context, queue, {storage_state::dead, append_filter}, progress, redrive)
      .changed_count;
}

std::int64_t clear_jobs(const ports::call_context& context, queue_ref queue,
                        const batch_observer& progress) {
  using enum storage_state;
  const auto append_filter = [](statement& /*select*/) {};
  const auto delete_jobs = [&](const job_batch& batch) {
    return delete_jobs_in_any_state(context, queue, batch);
  };
  std::int64_t deleted_count = 0;
  // Consumers move jobs in both directions between the first two states, so each is scanned twice.
  for (const storage_state state : {delayed, ready, delayed, ready, dead, finished}) {
    deleted_count +=
        update_in_batches(context, queue, {state, append_filter}, progress, delete_jobs)
            .changed_count;
  }
  return deleted_count;
}

std::int64_t prune_jobs(const ports::call_context& context, queue_ref queue,
                        std::optional<std::chrono::microseconds> age, std::size_t limit,
                        const batch_observer& progress) {
  const auto append_filter = [&](statement& select) {
    select << (age ? " AND finished_at <= " : " AND sort_key <= ")
           << now{-age.value_or(std::chrono::microseconds{})};
  };
  const auto prune = [&](const job_batch& batch) {
    std::int64_t pruned_count = 0;
    queue.driver.get_database().write(
        context, [&](session& writer) { pruned_count = delete_rows(writer, queue, batch); });
    return pruned_count;
  };
  return update_in_batches(context, queue, {storage_state::finished, append_filter, limit},
                           progress, prune)
      .changed_count;
}

bool cancel_job(const ports::call_context& context, queue_ref queue, job_id id,
                std::chrono::microseconds retention) {
  const table_references& tables = queue.driver.get_tables();
  auto job = locate_job(context, queue, id);
  while (job && job->state != storage_state::finished) {
    bool cancelled = false;
    queue.driver.get_database().write(context, [&](session& writer) {
      statement change{queue.driver};
      if (retention.count() == 0) {
        change << tables.delete_by_position;
      } else {
        change << "UPDATE " << tables.jobs_by_position << " SET cancelled = 1, ";
        append_finish_assignments(change, retention);
      }
      change.where(queue.name, job->state, job->positions) << " AND lease_until <= " << now{};
      cancelled = change.execute(writer).rows != 0;
      if (cancelled) release_keys(writer, queue, job->get_key_holders());
    });
    if (cancelled) return true;
    // A job that has not moved was leased.
    const auto previous = std::exchange(job, locate_job(context, queue, id));
    if (job && job->state == previous->state && job->positions == previous->positions) break;
  }
  return false;
}

bool set_job_status(const ports::call_context& context, queue_ref queue,
                    job_position expected_position, std::string_view status) {
  for (std::optional job = job_batch{.positions = {expected_position}}; job;
       job = locate_job(context, queue, expected_position.id)) {
    statement update{queue.driver};
    update << "UPDATE " << queue.driver.get_tables().jobs_by_position
           << " SET status = " << bound_or_null{status};
    if (update.where(queue.name, job->state, job->positions).commit(context).rows != 0) return true;
  }
  return false;
}

}  // namespace trestle::sql::jobs
