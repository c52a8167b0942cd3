// The functions of `job_store` that never write.
#include <algorithm>
#include <mutex>
#include <ranges>

#include "backends/dynamodb/stores/claim.hpp"
#include "backends/dynamodb/stores/job_index.hpp"
#include "backends/dynamodb/stores/job_store.hpp"

namespace trestle::dynamodb {
namespace {

std::optional<job_record> read_job_record(const table_session& session,
                                          const ports::queue_id& queue, job_id id) {
  const json::document response =
      session.parse_reply(session.send_get(make_job_key(queue.name, id)));
  return response.root().find("Item").transform(
      [&](json::value item) { return parse_job_record(item, session.get_time()); });
}

/// Merges the entries that `read_shard` returns for each shard by `precedes`, and returns the jobs
/// among the first `limit` that are still in `expected_state`.
std::vector<job_record> read_first_records(const table_session& session, queue_directory& directory,
                                           const ports::queue_id& queue, std::size_t limit,
                                           job_state expected_state, const auto& precedes,
                                           const auto& read_shard) {
  std::mutex mutex;  // Guards `entries`.
  std::vector<index_entry> entries;
  directory.visit_shards(session, queue, [&](const table_session& task, const auto& partition) {
    std::vector<index_entry> shard_entries = read_shard(task, partition);
    const std::scoped_lock lock{mutex};
    entries.append_range(std::views::as_rvalue(shard_entries));
  });
  std::ranges::sort(entries, precedes);
  std::vector<job_record> records(std::min(limit, entries.size()));
  session.run_parallel(records.size(), [&](const table_session& task, std::size_t index) {
    records[index] = read_job_record(task, queue, entries[index].id).value_or(job_record{});
  });
  std::erase_if(records,
                [&](const job_record& job) { return job.id == 0 || job.state != expected_state; });
  return records;
}

void add_to_stats(queue_stats& stats, const index_entry& job, service_time now) {
  switch (job.get_state(now)) {
    case job_state::delayed: ++stats.delayed; break;
    case job_state::leased: ++stats.leased; break;
    case job_state::dead: ++stats.dead; break;
    default:
      ++stats.ready;
      stats.oldest_age =
          std::max(stats.oldest_age, std::chrono::milliseconds{(now - job.due_at) / 1000});
  }
}

bool has_any_job(const table_session& session, const ports::queue_id& queue) {
  return std::ranges::any_of(std::views::iota(0, queue.shards), [&](int shard_index) {
    const key_range range = make_state_range(make_shard_partition(queue.name, shard_index),
                                             storage_state::timed, storage_state::finished);
    return read_last_entry(session, range).has_value();
  });
}

}  // namespace

std::vector<job_record> job_store::peek(const ports::call_context& context,
                                        const ports::queue_id& queue, std::size_t limit) {
  const auto session = table_->open_read_session(context);
  if (!session) return {};
  return read_first_records(*session, *directory_, queue, limit, job_state::ready,
                            precedes_in_claim_order,
                            [&](const table_session& task, const std::string& partition) {
                              return peek_ready_entries(task, partition, limit);
                            });
}

std::vector<job_record> job_store::list_dead_jobs(const ports::call_context& context,
                                                  const ports::queue_id& queue, job_id after,
                                                  std::size_t limit) {
  const auto session = table_->open_read_session(context);
  if (!session) return {};
  const std::string first = get_successor(make_dead_sort_key(std::max<job_id>(after, 0)));
  return read_first_records(
      *session, *directory_, queue, limit, job_state::dead,
      [](const index_entry& left, const index_entry& right) { return left.id < right.id; },
      [&](const table_session& task, const std::string& partition) {
        return read_first_entries(task, {partition, first, get_upper_bound(storage_state::dead)},
                                  limit);
      });
}

std::optional<job_record> job_store::find_job(const ports::call_context& context,
                                              const ports::queue_id& queue, job_id id) {
  const auto session = table_->open_read_session(context);
  return session ? read_job_record(*session, queue, id) : std::nullopt;
}

queue_stats job_store::get_stats(const ports::call_context& context, const ports::queue_id& queue) {
  const auto session = table_->open_read_session(context);
  if (!session) return {};
  std::mutex mutex;  // Guards `stats`.
  queue_stats stats;
  directory_->visit_shards(*session, queue, [&](const table_session& task, const auto& partition) {
    visit_pages(task, make_state_range(partition, storage_state::timed, storage_state::dead),
                [&](std::vector<index_entry>& page) {
                  const service_time now = task.get_time();
                  const std::scoped_lock lock{mutex};
                  for (const index_entry& job : page) add_to_stats(stats, job, now);
                  return true;
                });
  });
  return stats;
}

std::vector<ports::queue_id> job_store::list_queues(const ports::call_context& context) {
  const auto session = table_->open_read_session(context);
  if (!session) return {};
  std::vector<ports::queue_id> queues = read_queue_list(*session);
  session->run_parallel(queues.size(), [&](const table_session& task, std::size_t index) {
    if (!has_any_job(task, queues[index])) queues[index].shards = 0;
  });
  std::erase_if(queues, [](const ports::queue_id& queue) { return queue.shards == 0; });
  std::ranges::sort(queues, {}, &ports::queue_id::name);
  return queues;
}

}  // namespace trestle::dynamodb
