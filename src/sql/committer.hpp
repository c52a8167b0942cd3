#pragma once

#include <memory>
#include <span>
#include <string>

#include "ports/after_commit.hpp"
#include "ports/committer.hpp"
#include "ports/notifier.hpp"
#include "sql/jobs/store.hpp"
#include "sql/records.hpp"

namespace trestle::sql {

/// Runs a transaction's job operations and item writes in one SQL transaction.
class committer final : public ports::committer {
 public:
  committer(std::shared_ptr<database> target, std::shared_ptr<record_service> records,
            std::shared_ptr<jobs::store> job_store, std::shared_ptr<ports::notifier> notifier,
            bool reports_capacity);

  [[nodiscard]] ports::commit_reply commit(const ports::call_context& context,
                                           std::span<const std::string> item_writes,
                                           ports::job_operations operations) override;

  [[nodiscard]] bool supports_row_locks() const noexcept override { return true; }
  [[nodiscard]] ports::commit_reply commit_with_row_locks(
      const ports::call_context& context, std::span<const std::string> lock_checks,
      write_planner plan_writes, ports::job_operations operations) override;

 private:
  /// Applies the item writes of a transaction and sets their reply. Returns false to roll back.
  using item_writer = detail::function_ref<bool(session&, ports::item_reply&)>;

  [[nodiscard]] std::string encode_request(std::span<const std::string> item_writes) const;
  ports::commit_reply run_transaction(const ports::call_context& context,
                                      ports::job_operations operations, item_writer write_items);

  std::shared_ptr<database> database_;
  std::shared_ptr<record_service> records_;
  std::shared_ptr<jobs::store> job_store_;
  std::shared_ptr<ports::notifier> notifier_;
  bool reports_capacity_;
};

}  // namespace trestle::sql
