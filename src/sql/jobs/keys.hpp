#pragma once

#include <compare>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "sql/jobs/job_driver.hpp"

// Deduplication keys, inside a transaction that the caller ends. Rows are locked in key order.
namespace trestle::sql::jobs {

struct key_holder {
  std::string_view key;
  job_id id = 0;

  auto operator<=>(const key_holder&) const = default;
};

/// Gives each free key to the candidate with the lowest id. Returns the id of the job that then
/// holds the key of each candidate. No key is empty.
[[nodiscard]] std::vector<job_id> acquire_keys(session& writer, queue_ref queue,
                                               std::span<const key_holder> candidates);

/// `acquire_keys` for inserted `jobs`, whose ids are in `results`. Calls `delete_job` with the
/// index and id of each job whose key another holds, and makes its result a duplicate.
void deduplicate_jobs(session& writer, queue_ref queue, std::span<const ports::new_job> jobs,
                      std::span<push_result> results,
                      detail::function_ref<void(std::size_t, job_id)> delete_job);

/// Frees each key that the given job holds.
void release_keys(session& writer, queue_ref queue, std::vector<key_holder> holders);

}  // namespace trestle::sql::jobs
