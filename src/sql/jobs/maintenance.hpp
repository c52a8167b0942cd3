#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ports/job_store.hpp"
#include "sql/jobs/job_driver.hpp"

// Changes to jobs that the caller has not leased. Each function reads positions without locks, so
// that it never waits for an uncommitted push, and then changes the rows that are still there, in
// transactions of bounded size.
namespace trestle::sql::jobs {

/// Moves the delayed jobs that are due by `time` to the ready state. Returns false if some may
/// remain because `soft_deadline` passed; the first batch is always moved.
[[nodiscard]] bool promote_due_jobs(const ports::call_context& context, queue_ref queue,
                                    std::int64_t time, time_point soft_deadline);

// The rest implement the functions of `ports::job_store`.

std::int64_t redrive_jobs(const ports::call_context& context, queue_ref queue,
                          std::optional<job_id> id, const batch_observer& progress);
std::int64_t clear_jobs(const ports::call_context& context, queue_ref queue,
                        const batch_observer& progress);
std::int64_t prune_jobs(const ports::call_context& context, queue_ref queue,
                        std::optional<std::chrono::microseconds> age, std::size_t limit,
                        const batch_observer& progress);
bool cancel_job(const ports::call_context& context, queue_ref queue, job_id id,
                std::chrono::microseconds retention);
/// Takes one round trip if the job is ready or leased at `expected_position`.
bool set_job_status(const ports::call_context& context, queue_ref queue,
                    job_position expected_position, std::string_view status);

}  // namespace trestle::sql::jobs
