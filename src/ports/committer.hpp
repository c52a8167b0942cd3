#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ports/item_service.hpp"
#include "trestle/detail/function_ref.hpp"
#include "trestle/error.hpp"

namespace trestle::ports {

struct job_operation;

struct commit_reply {
  /// As from TransactWriteItems, with one cancellation reason for each item write.
  item_reply items = {};
  /// Indexes of the job operations that were refused.
  std::vector<std::size_t> refused_jobs = {};
};

/// The only component that sees both records and jobs. Thread-safe.
class committer {
 public:
  virtual ~committer() = default;

  /// Applies everything or nothing, then notifies the consumers of the jobs. Each of `item_writes`
  /// is one element of TransactItems, as JSON. Either list may be empty.
  [[nodiscard]] virtual commit_reply commit(
      const call_context& context, std::span<const std::string> item_writes,
      std::span<const std::shared_ptr<const job_operation>> jobs) = 0;

  using write_planner =
      detail::function_ref<std::span<const std::string>(const item_reply& lock_reply)>;

  [[nodiscard]] virtual bool supports_row_locks() const noexcept { return false; }

  /// Like `commit`, but first applies `lock_checks`, which are ConditionCheck elements, to lock
  /// their items, and passes the reply to `plan_writes` for the item writes. That may run again,
  /// and on another thread. If it returns none, nothing is applied. Requires `supports_row_locks`.
  [[nodiscard]] virtual commit_reply commit_with_row_locks(
      const call_context& /*context*/, std::span<const std::string> /*lock_checks*/,
      write_planner /*plan_writes*/,
      std::span<const std::shared_ptr<const job_operation>> /*jobs*/) {
    throw error{errc::unsupported, "this backend has no row locks"};
  }
};

}  // namespace trestle::ports
