#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "records/writing/idempotency_token.hpp"
#include "records/writing/pending_write.hpp"

namespace trestle::records {

using job_operations = std::span<const std::shared_ptr<const ports::job_operation>>;

/// The contents of one transaction.
struct commit_request {
  const ports::backend& backend;
  const call_context& context;
  std::span<pending_write> writes;
  job_operations jobs = {};
  const idempotency_token* token = nullptr;
};

/// Unless it is applied, each write has been refused or can be planned again.
struct commit_attempt {
  bool is_applied = false;
  token_state token = token_state::unused;
  std::vector<std::size_t> refused_jobs = {};
};

/// Sends the writes, which have been planned, and the jobs as one transaction.
[[nodiscard]] commit_attempt commit_planned_writes(const commit_request& request);

/// Whether attempt `attempt_index`, from 0, should use `commit_with_row_locks`.
[[nodiscard]] bool should_lock_rows(const ports::backend& backend, int attempt_index);

/// Locks the records' rows, plans the writes from them and commits, in one database transaction, so
/// that no other process can conflict. The callback of `modify` runs on the calling thread; if it
/// is slow or blocks, the locks are released and the attempt is not applied.
[[nodiscard]] commit_attempt commit_with_row_locks(const commit_request& request);

[[nodiscard]] bool has_refused_write(std::span<const pending_write> writes);

}  // namespace trestle::records
