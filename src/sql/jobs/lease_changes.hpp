#pragma once

#include <chrono>
#include <cstddef>
#include <span>
#include <vector>

#include "ports/job_store.hpp"
#include "sql/jobs/job_driver.hpp"
#include "sql/jobs/statement.hpp"

// Changes to leased jobs. The functions that take a session change only job rows, in a transaction
// that the caller ends.
namespace trestle::sql::jobs {

using lease_changes = std::span<const ports::lease_change>;

[[nodiscard]] inline job_position get_position(const ports::delivery& delivery) {
  return {get_sort_key(delivery.priority), delivery.id};
}

/// Returns false if `change` is refused.
[[nodiscard]] bool apply_change(session& writer, queue_ref queue,
                                const ports::lease_change& change);

/// `apply_change` as a transaction of its own, in one round trip.
[[nodiscard]] bool commit_change(const ports::call_context& context, queue_ref queue,
                                 const ports::lease_change& change);

/// Applies `changes` with one statement for each distinct effect. Returns false if any is refused,
/// without telling which; the others have then been applied.
[[nodiscard]] bool apply_in_groups(session& writer, queue_ref queue, lease_changes changes);

/// Applies `changes` with one statement each, and returns the indexes of those refused, ascending.
[[nodiscard]] std::vector<std::size_t> apply_individually(session& writer, queue_ref queue,
                                                          lease_changes changes);

/// Frees the keys of the jobs that `changes` ended, except those at the ascending `refused`
/// indexes.
void release_keys_of_ended_jobs(session& writer, queue_ref queue, lease_changes changes,
                                std::span<const std::size_t> refused);

/// Appends the assignments that make a job finished, and keep it for `retention`.
void append_finish_assignments(statement& update, std::chrono::microseconds retention);

}  // namespace trestle::sql::jobs
