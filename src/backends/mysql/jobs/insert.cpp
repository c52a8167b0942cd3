#include "backends/mysql/jobs/insert.hpp"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>

#include "backends/mysql/session.hpp"
#include "sql/jobs/keys.hpp"

namespace trestle::mysql {
namespace {

using ports::new_job;
using sql::jobs::bound;
using sql::jobs::bound_or_null;
using sql::jobs::now;
using sql::jobs::storage_state;

constexpr std::size_t max_insert_row_count = 1000;
constexpr std::size_t max_insert_bytes = std::size_t{1} << 20;
/// From this many rows, reading the time once is cheaper than parsing its expression in each row.
constexpr std::size_t min_bulk_row_count = 32;

/// Appends the values of `lane` and `sort_key`.
void append_state_and_sort_key(sql::jobs::statement& insert, const new_job& job) {
  if (!sql::jobs::is_delayed(job)) {
    insert << storage_state::ready << "," << sql::jobs::get_sort_key(job.priority);
  } else if (job.at) {
    insert << storage_state::delayed << ",GREATEST(" << now{job.delay} << ","
           << job.at->time_since_epoch().count() << ")";
  } else {
    insert << storage_state::delayed << "," << now{job.delay};
  }
}

/// The number of leading `jobs` that go into one statement.
std::size_t count_chunk_jobs(std::span<const new_job> jobs) {
  std::size_t count = 0;
  for (std::size_t bytes = 0; count < std::min(jobs.size(), max_insert_row_count); ++count) {
    bytes += jobs[count].payload.size() + jobs[count].status.size();
    if (count > 0 && bytes > max_insert_bytes) break;
  }
  return count;
}

}  // namespace

bool job_inserter::is_one_statement() const {
  return request_.jobs.size() == 1 && request_.jobs.front().key.empty();
}

std::vector<push_result> job_inserter::insert(sql::session& writer, bool ends_transaction) {
  const job_span jobs = request_.jobs;
  const bool has_keys =
      std::ranges::any_of(jobs, [](const new_job& job) { return !job.key.empty(); });
  std::vector<push_result> results(jobs.size());
  for (std::size_t offset = 0; offset < jobs.size();) {
    const std::size_t count = count_chunk_jobs(jobs.subspan(offset));
    insert_chunk(writer, jobs.subspan(offset, count), std::span{results}.subspan(offset, count),
                 ends_transaction && !has_keys && offset + count == jobs.size());
    offset += count;
  }
  sql::jobs::deduplicate_jobs(
      writer, {driver_, request_.queue}, jobs, results,
      [&](std::size_t index, job_id id) { delete_duplicate(writer, jobs[index], id); });
  return results;
}

push_result job_inserter::commit_one(const ports::call_context& context) {
  sql::jobs::statement insert{driver_, time_};
  build_insert(insert, request_.jobs);
  return {.id = insert.commit(context).insert_id};
}

// Parsing values is much of the server's work, so columns that keep their defaults are omitted:
//
//   INSERT INTO jobs (queue, pushed_at, pushed_by [, lane, sort_key, priority]
//                     [, dedup_key, status], payload)
//   VALUES (?, <now> + <enter_insert_barrier>, ...), (?, <now>, ...), ...
void job_inserter::build_insert(sql::jobs::statement& insert, job_span jobs) const {
  const bool has_order_columns = std::ranges::any_of(
      jobs, [](const new_job& job) { return job.priority != 0 || sql::jobs::is_delayed(job); });
  const bool has_text_columns = std::ranges::any_of(
      jobs, [](const new_job& job) { return !job.key.empty() || !job.status.empty(); });
  insert << "INSERT INTO " << statements_.tables.jobs << " (queue, pushed_at, pushed_by"
         << (has_order_columns ? ", lane, sort_key, priority" : "")
         << (has_text_columns ? ", dedup_key, status" : "") << ", payload) VALUES ";
  for (const new_job& job : jobs) {
    const bool is_first = &job == jobs.data();
    insert << (is_first ? "(" : ",(") << bound{request_.queue} << "," << now{};
    if (is_first && !holds_barrier_) insert << " + " << statements_.enter_insert_barrier;
    insert << "," << bound{request_.producer} << ",";
    if (has_order_columns) {
      append_state_and_sort_key(insert, job);
      insert << "," << std::int64_t{job.priority} << ",";
    }
    if (has_text_columns)
      insert << bound_or_null{job.key} << "," << bound_or_null{job.status} << ",";
    insert << bound{job.payload} << ")";
  }
}

void job_inserter::insert_chunk(sql::session& writer, job_span jobs, std::span<push_result> results,
                                bool ends_transaction) {
  if (jobs.size() >= min_bulk_row_count) {
    if (!holds_barrier_) {
      sql::jobs::statement select{driver_, time_};
      select << "SELECT " << now{} << " + " << statements_.enter_insert_barrier << " LIMIT 1";
      time_ = select.query_integer(writer);
      holds_barrier_ = true;
    }
    if (try_bulk_insert(writer, jobs, results)) return;
  }
  sql::jobs::statement insert{driver_, time_};
  build_insert(insert, jobs);
  if (jobs.size() == 1) {
    results.front().id = insert.execute(writer).insert_id;
    return;
  }
  // The ids of one statement are evenly spaced, but a member of a cluster skips some.
  constexpr std::string_view select_ids =
      "SELECT LAST_INSERT_ID(), @@auto_increment_increment LIMIT 1";
  const auto assign_ids = [&](const sql::row& ids) {
    job_id next = ids.integer(0);
    for (push_result& result : results) result.id = std::exchange(next, next + ids.integer(1));
    return true;
  };
  insert.defer(writer);
  if (ends_transaction) {
    as_mysql_session(writer).query_last(select_ids, assign_ids);
  } else {
    writer.query(select_ids, {}, assign_ids);
  }
}

/// Returns false, having done nothing, unless the jobs differ only in their payloads and the server
/// executes prepared statements in bulk.
bool job_inserter::try_bulk_insert(sql::session& writer, job_span jobs,
                                   std::span<push_result> results) const {
  const auto get_options = [](const new_job& job) {
    return std::tie(job.priority, job.delay, job.at, job.key, job.status);
  };
  std::vector<std::string_view> payloads;
  for (const new_job& job : jobs) {
    if (get_options(job) != get_options(jobs.front())) return false;
    payloads.emplace_back(job.payload);
  }
  sql::jobs::statement insert{driver_, time_};
  build_insert(insert, jobs.first(1));
  insert << " RETURNING id";
  const sql::parameters shared_values = insert.get_values().first(insert.get_values().size() - 1);
  std::vector<job_id> ids(jobs.size());
  if (!as_mysql_session(writer).run_in_bulk(insert.get_text(), shared_values, payloads, ids)) {
    return false;
  }
  for (std::size_t index = 0; index < ids.size(); ++index) results[index].id = ids[index];
  return true;
}

void job_inserter::delete_duplicate(sql::session& writer, const new_job& job, job_id id) const {
  const sql::jobs::table_references& tables = statements_.tables;
  sql::jobs::statement deletion{driver_};
  if (given_time_) {
    // In REPEATABLE READ, a search of the id index locks its last gap, which blocks every push.
    const auto due_time = sql::jobs::get_due_time(job, *given_time_);
    const sql::jobs::job_position position{due_time.value_or(sql::jobs::get_sort_key(job.priority)),
                                           id};
    deletion << tables.delete_by_position;
    deletion.where(request_.queue, due_time ? storage_state::delayed : storage_state::ready,
                   {&position, 1});
  } else {
    // The lock order does not apply to a row that no other transaction can see.
    deletion << "DELETE " << tables.jobs << " FROM " << tables.jobs_by_id << " WHERE id = " << id;
  }
  deletion.defer(writer);
}

}  // namespace trestle::mysql
