#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "ports/job_store.hpp"
#include "sql/jobs/job_driver.hpp"

// The functions of `ports::job_store` that neither write nor lock. The tables must exist.
namespace trestle::sql::jobs {

[[nodiscard]] std::vector<job_record> peek_jobs(const ports::call_context& context, queue_ref queue,
                                                std::size_t limit);
[[nodiscard]] std::vector<job_record> list_dead_jobs(const ports::call_context& context,
                                                     queue_ref queue, job_id after,
                                                     std::size_t limit);
[[nodiscard]] std::optional<job_record> find_job(const ports::call_context& context,
                                                 queue_ref queue, job_id id);
[[nodiscard]] queue_stats read_stats(const ports::call_context& context, queue_ref queue);
[[nodiscard]] std::vector<ports::queue_id> list_queues(const ports::call_context& context,
                                                       const job_driver& driver);

}  // namespace trestle::sql::jobs
