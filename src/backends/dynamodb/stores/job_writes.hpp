#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "backends/dynamodb/stores/item_write.hpp"
#include "backends/dynamodb/stores/job_index.hpp"
#include "ports/job_store.hpp"

// Each state transition of a job, as one conditional write to its item.
namespace trestle::dynamodb {

[[nodiscard]] item_write make_push_write(std::string_view queue, job_id id,
                                         std::string_view producer, const ports::new_job& job,
                                         service_time now);
/// Fails its condition if the job has changed since `entry` was read. Idempotent.
[[nodiscard]] item_write make_claim_write(const std::string& partition, const index_entry& entry,
                                          const ports::claim_request& request, bool counts_attempt,
                                          service_time now);
/// Moves a job that is due to the ready state.
[[nodiscard]] item_write make_promotion_write(const std::string& partition,
                                              const index_entry& entry);
[[nodiscard]] item_write make_lease_write(std::string_view queue, const ports::lease_change& change,
                                          service_time now);
[[nodiscard]] item_write make_cancel_write(std::string_view queue, job_id id,
                                           std::chrono::microseconds retention, service_time now);
[[nodiscard]] item_write make_redrive_write(std::string_view queue, const index_entry& entry);
[[nodiscard]] item_write make_status_write(std::string_view queue, job_id id,
                                           std::string_view status);
/// Fails its condition if the job does not exist.
[[nodiscard]] item_write make_removal_write(std::string_view queue, job_id id);

}  // namespace trestle::dynamodb
