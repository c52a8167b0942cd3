#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ports/job_store.hpp"
#include "sql/jobs/job_driver.hpp"
#include "sql/jobs/leased_range_cache.hpp"
#include "sql/migrations.hpp"

namespace trestle::sql::jobs {

/// Queues in SQL tables, which the first call that may write creates or migrates.
class store final : public ports::job_store {
 public:
  explicit store(std::unique_ptr<job_driver> driver);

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
  [[nodiscard]] std::vector<ports::queue_id> list_queues(
      const ports::call_context& context) override;
  [[nodiscard]] std::string get_ddl() override;

  /// The driver, whose tables are then at the latest version. Call it outside any transaction.
  [[nodiscard]] job_driver& prepare_driver(const ports::call_context& context);

  /// Like `push`, in the transaction that the application has open on `external`.
  std::vector<push_result> push_external(const ports::call_context& context, session& external,
                                         const push_request& request);

 private:
  [[nodiscard]] queue_ref prepare_queue(const ports::call_context& context,
                                        const ports::queue_id& queue) {
    return {prepare_driver(context), queue.name};
  }
  [[nodiscard]] bool has_tables(const ports::call_context& context) {
    return migrator_.has_tables(context, driver_->get_database());
  }
  ports::claim_reply claim_after_changes(const ports::call_context& context, queue_ref queue,
                                         std::span<const ports::lease_change> changes,
                                         const ports::claim_request& request);

  std::unique_ptr<job_driver> driver_;
  migrator migrator_;
  leased_range_cache leased_ranges_;
  /// Of the last job claimed. `set_status` is usually called for a running job.
  std::atomic<std::int32_t> last_claimed_priority_ = 0;
};

}  // namespace trestle::sql::jobs
