#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "backends/dynamodb/stores/queue_directory.hpp"
#include "backends/dynamodb/stores/queue_table.hpp"
#include "ports/job_store.hpp"

namespace trestle::dynamodb {

/// Stores each job as one item in the partition of its shard, ordered by a local index.
class job_store final : public ports::job_store {
 public:
  job_store(std::shared_ptr<queue_table> table, std::shared_ptr<queue_directory> directory)
      : table_{std::move(table)}, directory_{std::move(directory)} {}

  // In job_store.cpp.
  [[nodiscard]] properties get_properties() const noexcept override;
  std::vector<push_result> push(const ports::call_context& context, const ports::queue_id& queue,
                                std::string_view producer,
                                std::span<const ports::new_job> jobs) override;
  ports::claim_reply complete_and_claim(
      const ports::call_context& context, const ports::queue_id& queue,
      std::span<const ports::lease_change> changes,
      const std::optional<ports::claim_request>& request) override;
  ports::renewal_reply renew_leases(const ports::call_context& context,
                                    const ports::queue_id& queue,
                                    std::span<const ports::lease_change> renewals) override;

  // In job_inspection.cpp.
  [[nodiscard]] std::vector<job_record> peek(const ports::call_context& context,
                                             const ports::queue_id& queue,
                                             std::size_t limit) override;
  [[nodiscard]] std::vector<job_record> list_dead_jobs(const ports::call_context& context,
                                                       const ports::queue_id& queue, job_id after,
                                                       std::size_t limit) override;
  [[nodiscard]] std::optional<job_record> find_job(const ports::call_context& context,
                                                   const ports::queue_id& queue,
                                                   job_id id) override;
  [[nodiscard]] queue_stats get_stats(const ports::call_context& context,
                                      const ports::queue_id& queue) override;
  [[nodiscard]] std::vector<ports::queue_id> list_queues(
      const ports::call_context& context) override;

  // In job_maintenance.cpp.
  bool set_status(const ports::call_context& context, const ports::queue_id& queue, job_id id,
                  std::string_view status) override;
  bool cancel(const ports::call_context& context, const ports::queue_id& queue, job_id id,
              std::chrono::microseconds retention) override;
  std::int64_t redrive(const ports::call_context& context, const ports::queue_id& queue,
                       std::optional<job_id> id, const batch_observer& progress) override;
  std::int64_t clear(const ports::call_context& context, const ports::queue_id& queue,
                     const batch_observer& progress) override;
  std::int64_t prune(const ports::call_context& context, const ports::queue_id& queue,
                     std::optional<std::chrono::microseconds> age, std::size_t limit,
                     const batch_observer& progress) override;

  [[nodiscard]] std::string get_ddl() override { return table_->get_ddl(); }

 private:
  std::shared_ptr<queue_table> table_;
  std::shared_ptr<queue_directory> directory_;
};

}  // namespace trestle::dynamodb
