#include "sql/jobs/keys.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "sql/jobs/statement.hpp"

namespace trestle::sql::jobs {
namespace {

/// Inserts the free keys of `holders`, which are distinct and ascending, and sets the id of each
/// other key to that of the job which holds it.
void insert_keys(session& writer, queue_ref queue, std::span<key_holder> holders) {
  const dialect& syntax = queue.driver.get_dialect();
  const table_references& tables = queue.driver.get_tables();
  statement insert{queue.driver};
  insert << syntax.insert_ignore_prefix << tables.keys << " (queue, dedup_key, job_id) VALUES ";
  for (const key_holder& holder : holders) {
    insert << (&holder == holders.data() ? "(" : ",(") << bound{queue.name} << ","
           << bound{holder.key} << "," << holder.id << ")";
  }
  insert << syntax.insert_ignore_suffix;
  if (insert.execute(writer).rows == std::ssize(holders)) return;

  statement select{queue.driver};
  select << "SELECT dedup_key, job_id FROM " << tables.keys_by_key
         << " WHERE queue = " << bound{queue.name} << " AND dedup_key IN (";
  for (const key_holder& holder : holders) {
    select << (&holder == holders.data() ? "" : ",") << bound{holder.key};
  }
  // The application's own connection may have a default row limit, and an older snapshot, which a
  // locking read ignores.
  select << ") LIMIT " << std::ssize(holders) << syntax.shared_lock;
  select.for_each_row(writer, [&](const row& result) {
    std::ranges::lower_bound(holders, result.bytes(0), {}, &key_holder::key)->id =
        result.integer(1);
  });
}

}  // namespace

std::vector<job_id> acquire_keys(session& writer, queue_ref queue,
                                 std::span<const key_holder> candidates) {
  std::vector<key_holder> holders{std::from_range, candidates};
  std::ranges::sort(holders);
  holders.erase(std::ranges::unique(holders, {}, &key_holder::key).begin(), holders.end());
  // Without round trips, one prepared statement for each row is fastest.
  const auto chunk_size =
      static_cast<std::ptrdiff_t>(queue.driver.get_dialect().is_server ? max_position_count : 1);
  for (const auto chunk : std::views::chunk(std::span{holders}, chunk_size)) {
    insert_keys(writer, queue, chunk);
  }
  const auto find_holder = [&](const key_holder& candidate) {
    return std::ranges::lower_bound(holders, candidate.key, {}, &key_holder::key)->id;
  };
  return candidates | std::views::transform(find_holder) | std::ranges::to<std::vector>();
}

void deduplicate_jobs(session& writer, queue_ref queue, std::span<const ports::new_job> jobs,
                      std::span<push_result> results,
                      detail::function_ref<void(std::size_t, job_id)> delete_job) {
  std::vector<std::size_t> indexes;
  std::vector<key_holder> candidates;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    if (jobs[index].key.empty()) continue;
    indexes.push_back(index);
    candidates.push_back({jobs[index].key, results[index].id});
  }
  if (candidates.empty()) return;
  const std::vector<job_id> holder_ids = acquire_keys(writer, queue, candidates);
  for (const auto [index, holder_id] : std::views::zip(indexes, holder_ids)) {
    if (holder_id == results[index].id) continue;
    delete_job(index, results[index].id);
    results[index] = {.id = holder_id, .duplicate = true};
  }
}

void release_keys(session& writer, queue_ref queue, std::vector<key_holder> holders) {
  std::ranges::sort(holders);
  for (const auto& [key, id] : holders) {
    statement deletion{queue.driver};
    deletion << "DELETE FROM " << queue.driver.get_tables().keys
             << " WHERE queue = " << bound{queue.name} << " AND dedup_key = " << bound{key}
             << " AND job_id = " << id;
    deletion.defer(writer);
  }
}

}  // namespace trestle::sql::jobs
