#include "sql/jobs/inspection.hpp"

#include <algorithm>
#include <limits>
#include <ranges>
#include <string>
#include <utility>

#include "sql/jobs/statement.hpp"

namespace trestle::sql::jobs {
namespace {

std::int64_t to_row_limit(std::size_t limit) {
  return static_cast<std::int64_t>(
      std::min<std::size_t>(limit, std::numeric_limits<std::int64_t>::max()));
}

/// Starts a query for `append_records`, up to its WHERE clause.
statement& select_records(statement& select, queue_ref queue, std::string_view source) {
  return select << "SELECT " << queue.driver.get_tables().record_columns << ", " << now{}
                << " FROM " << source;
}

void append_records(session& reader, const statement& select, std::vector<job_record>& records) {
  select.for_each_row(reader, [&](const row& result) {
    records.push_back(decode_record(result, result.integer(record_column_count)));
  });
}

std::vector<job_record> read_records(const ports::call_context& context, queue_ref queue,
                                     const statement& select) {
  std::vector<job_record> records;
  queue.driver.get_database().read_latest(context, [&](session& reader) {
    records.clear();
    append_records(reader, select, records);
  });
  return records;
}

/// Appends the first `limit` delayed jobs that are due, in claim order. It sorts positions, so that
/// only the payloads of those jobs are read.
void append_due_jobs(session& reader, queue_ref queue, std::size_t limit,
                     std::vector<job_record>& records) {
  const table_references& tables = queue.driver.get_tables();
  statement first{queue.driver};
  first << "SELECT sort_key, id FROM " << tables.jobs_in_order;
  first.where(queue.name, storage_state::delayed)
      << " AND sort_key <= " << now{} << " ORDER BY priority DESC, id LIMIT "
      << to_row_limit(limit);
  std::vector<job_position> positions;
  first.for_each_row(reader, [&](const row& result) {
    positions.push_back({result.integer(0), result.integer(1)});
  });
  std::ranges::sort(positions);
  for (const auto chunk : std::views::chunk(std::span{positions}, max_position_count)) {
    statement select{queue.driver};
    select_records(select, queue, tables.jobs_by_position)
        .where(queue.name, storage_state::delayed, chunk);
    append_records(reader, select, records);
  }
}

}  // namespace

std::vector<job_record> peek_jobs(const ports::call_context& context, queue_ref queue,
                                  std::size_t limit) {
  std::vector<job_record> records;
  // One snapshot, so that a job which a consumer promotes meanwhile appears exactly once.
  queue.driver.get_database().read(context, [&](session& reader) {
    records.clear();
    statement select{queue.driver};
    select_records(select, queue, queue.driver.get_tables().jobs_in_order)
            .where(queue.name, storage_state::ready)
        << " AND lease_until <= " << now{} << " ORDER BY sort_key, id LIMIT "
        << to_row_limit(limit);
    append_records(reader, select, records);
    append_due_jobs(reader, queue, limit, records);
  });
  std::ranges::sort(records, {}, [](const job_record& record) {
    return job_position{get_sort_key(record.priority), record.id};
  });
  records.resize(std::min(records.size(), limit));
  return records;
}

std::vector<job_record> list_dead_jobs(const ports::call_context& context, queue_ref queue,
                                       job_id after, std::size_t limit) {
  statement select{queue.driver};
  select_records(select, queue, queue.driver.get_tables().jobs_in_order)
          .where(queue.name, storage_state::dead)
      << " AND sort_key > " << after << " ORDER BY sort_key LIMIT " << to_row_limit(limit);
  return read_records(context, queue, select);
}

std::optional<job_record> find_job(const ports::call_context& context, queue_ref queue, job_id id) {
  statement select{queue.driver};
  select_records(select, queue, queue.driver.get_tables().jobs_by_id)
      << " WHERE id = " << id << " AND queue = " << bound{queue.name} << " AND lane >= 0";
  std::vector<job_record> records = read_records(context, queue, select);
  if (records.empty()) return std::nullopt;
  return std::move(records.front());
}

queue_stats read_stats(const ports::call_context& context, queue_ref queue) {
  queue_stats stats;
  queue.driver.get_database().read_latest(context, [&](session& reader) {
    const std::int64_t time = queue.driver.get_storage().read_time(reader);
    statement select{queue.driver};
    select << "SELECT COUNT(CASE WHEN lane = 0 AND lease_until > " << time << " THEN 1 END), "
           << "COUNT(CASE WHEN lane = 1 AND sort_key > " << time << " THEN 1 END), "
           << "COUNT(CASE WHEN lane = 2 THEN 1 END), COUNT(*), "
           << "MIN(CASE WHEN lane < 2 AND lease_until <= " << time << " THEN "
           << queue.driver.get_dialect().greatest_function
           << "(pushed_at, CASE lane WHEN 1 THEN sort_key ELSE due_at END) END) FROM "
           << queue.driver.get_tables().jobs_in_order << " WHERE queue = " << bound{queue.name}
           << " AND lane BETWEEN 0 AND 2";
    select.for_each_row(reader, [&](const row& result) {
      stats = {
          .delayed = result.integer(1), .leased = result.integer(0), .dead = result.integer(2)};
      stats.ready = result.integer(3) - stats.delayed - stats.leased - stats.dead;
      if (stats.ready > 0) {
        stats.oldest_age =
            std::chrono::milliseconds{(time - std::min(time, result.integer(4))) / 1000};
      }
    });
  });
  return stats;
}

std::vector<ports::queue_id> list_queues(const ports::call_context& context,
                                         const job_driver& driver) {
  std::vector<ports::queue_id> queues;
  driver.get_database().read_latest(context, [&](session& reader) {
    queues.clear();
    // One index seek for each queue, however many jobs it has.
    for (std::size_t query_count = 0; query_count == queues.size(); ++query_count) {
      const std::string previous = queues.empty() ? "" : queues.back().name;
      statement select{driver};
      select << "SELECT queue FROM " << driver.get_tables().jobs_in_order << " WHERE queue > "
             << bound{previous} << " AND lane >= 0 ORDER BY queue LIMIT 1";
      select.for_each_row(
          reader, [&](const row& result) { queues.push_back({std::string{result.bytes(0)}}); });
    }
  });
  return queues;
}

}  // namespace trestle::sql::jobs
