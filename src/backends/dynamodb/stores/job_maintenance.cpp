// The functions of `job_store` that change jobs without a lease.
#include <algorithm>
#include <atomic>
#include <limits>
#include <mutex>
#include <ranges>
#include <set>

#include "backends/dynamodb/stores/job_store.hpp"
#include "backends/dynamodb/stores/job_transaction.hpp"
#include "backends/dynamodb/stores/job_writes.hpp"
#include "backends/dynamodb/stores/shard_writes.hpp"

namespace trestle::dynamodb {
namespace {

std::optional<index_entry> read_job_entry(const table_session& session,
                                          const ports::queue_id& queue, job_id id) {
  const json::document response =
      session.parse_reply(session.send_get(make_job_key(queue.name, id)));
  return response.root().find("Item").transform([](json::value item) { return index_entry{item}; });
}

/// Removes `jobs`, releases their keys, and returns how many of them still existed. Transactions
/// keep that count exact when a response is lost.
std::int64_t remove_jobs(const table_session& session, queue_directory& directory,
                         const ports::queue_id& queue, std::span<const index_entry> jobs) {
  auto groups = std::views::iota(0UZ, jobs.size()) |
                std::views::chunk(max_changes_per_transaction) |
                std::ranges::to<std::vector<index_list>>();
  const auto add_removal = [&](job_transaction& transaction, std::size_t index) {
    const index_entry& job = jobs[index];
    const bool may_hold_key = !job.is_stored_as(storage_state::finished);
    transaction.add_write(queue, job.id, may_hold_key ? job.key : std::string_view{},
                          make_removal_write(queue.name, job.id));
  };
  std::atomic<std::int64_t> removed_count = 0;
  session.run_bulk(groups.size(), [&](const table_session& task, std::size_t group_index) {
    index_list missing;
    commit_unrefused(task, directory, groups[group_index], missing, add_removal);
    removed_count += std::ssize(groups[group_index]);
  });
  return removed_count;
}

/// Keeps the first of the jobs that share a key, because only one of them can acquire it.
void erase_duplicate_keys(std::vector<index_entry>& jobs) {
  std::set<std::string> keys;
  std::erase_if(jobs, [&](const index_entry& job) {
    return !job.key.empty() && !keys.insert(job.key).second;
  });
}

}  // namespace

bool job_store::set_status(const ports::call_context& context, const ports::queue_id& queue,
                           job_id id, std::string_view status) {
  const table_session session = table_->open_write_session(context);
  return apply_write(session, make_status_write(queue.name, id, status)).is_applied;
}

bool job_store::cancel(const ports::call_context& context, const ports::queue_id& queue, job_id id,
                       std::chrono::microseconds retention) {
  const table_session session = table_->open_write_session(context);
  const auto job = read_job_entry(session, queue, id);
  if (!job) return false;
  job_transaction transaction{*directory_};
  transaction.add_write(queue, id, job->key,
                        make_cancel_write(queue.name, id, retention, session.get_time()));
  return transaction.commit(session).empty();
}

std::int64_t job_store::redrive(const ports::call_context& context, const ports::queue_id& queue,
                                std::optional<job_id> id, const batch_observer& progress) {
  const table_session session = table_->open_write_session(context);
  std::atomic<std::int64_t> redriven_count = 0;
  const auto redrive_job = [&](const table_session& task, const index_entry& job) {
    job_transaction transaction{*directory_};
    transaction.add_redrive(queue, job);
    if (!transaction.commit(task).empty()) return;
    ++redriven_count;
    if (progress) progress(1);
  };
  if (id) {
    if (const auto job = read_job_entry(session, queue, *id)) redrive_job(session, *job);
    return redriven_count;
  }
  directory_->visit_shards(session, queue, [&](const table_session& shard, const auto& partition) {
    const auto redrive_page = [&](std::vector<index_entry>& page) {
      erase_duplicate_keys(page);
      shard.run_bulk(page.size(), [&](const table_session& task, std::size_t index) {
        redrive_job(task, page[index]);
      });
      return true;
    };
    visit_pages(shard, make_state_range(partition, storage_state::dead, storage_state::dead),
                redrive_page);
  });
  return redriven_count;
}

std::int64_t job_store::clear(const ports::call_context& context, const ports::queue_id& queue,
                              const batch_observer& progress) {
  const table_session session = table_->open_write_session(context);
  std::atomic<std::int64_t> removed_count = 0;
  directory_->visit_shards(session, queue, [&](const table_session& shard, const auto& partition) {
    const auto remove_page = [&](std::vector<index_entry>& page) {
      const std::int64_t count = remove_jobs(shard, *directory_, queue, page);
      removed_count += count;
      if (progress) progress(count);
      return true;
    };
    // A job that is claimed during the first pass moves to a sort key that it has already read.
    for (int pass = 0; pass < 2; ++pass) {
      visit_pages(shard, make_state_range(partition, storage_state::timed, storage_state::finished),
                  remove_page);
    }
  });
  return removed_count;
}

std::int64_t job_store::prune(const ports::call_context& context, const ports::queue_id& queue,
                              std::optional<std::chrono::microseconds> age, std::size_t limit,
                              const batch_observer& progress) {
  // Consumers prune with a limit and need no exact count, so they avoid the cost of transactions.
  const bool is_count_exact = limit == std::numeric_limits<std::size_t>::max();
  const table_session session = table_->open_write_session(context);
  const service_time now = session.get_time();
  const std::string last_key =
      age ? get_upper_bound(storage_state::finished) : make_finished_sort_key(now + 1, 0);
  std::mutex mutex;  // Guards `limit`.
  const auto reserve_removals = [&](std::size_t requested_count) {
    const std::scoped_lock lock{mutex};
    const std::size_t count = std::min(requested_count, limit);
    limit -= count;
    return count;
  };
  std::atomic<std::int64_t> removed_count = 0;
  directory_->visit_shards(session, queue, [&](const table_session& shard, const auto& partition) {
    const auto prune_page = [&](std::vector<index_entry>& page) {
      std::erase_if(page, [&](const index_entry& job) {
        return age && job.finished_at > now - age->count();
      });
      const auto jobs = std::span{page}.first(reserve_removals(page.size()));
      std::int64_t count = std::ssize(jobs);
      if (is_count_exact) {
        count = remove_jobs(shard, *directory_, queue, jobs);
      } else {
        delete_finished_jobs(shard, partition, jobs);
      }
      removed_count += count;
      if (progress) progress(count);
      return jobs.size() == page.size();
    };
    visit_pages(shard, {partition, get_lower_bound(storage_state::finished), last_key}, prune_page);
  });
  return removed_count;
}

}  // namespace trestle::dynamodb
