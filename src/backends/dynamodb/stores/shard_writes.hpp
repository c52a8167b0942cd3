#pragma once

#include <span>
#include <string>

#include "backends/dynamodb/stores/item_write.hpp"
#include "backends/dynamodb/stores/job_index.hpp"
#include "backends/dynamodb/stores/table_session.hpp"
#include "json/document.hpp"

// Writes outside transactions.
namespace trestle::dynamodb {

struct write_result {
  /// False if the condition failed.
  bool is_applied = false;
  json::document response = {};
};

/// Sends an idempotent write, and retries it while it conflicts with a transaction.
write_result apply_write(const table_session& session, const item_write& write);

/// Deletes finished jobs with BatchWriteItem, which does not report whether they existed.
void delete_finished_jobs(const table_session& session, const std::string& partition,
                          std::span<const index_entry> jobs);

/// For a shard that has reached DynamoDB's limit of 10 GB: deletes the finished jobs that expire
/// first. Throws `errc::storage` if there are none.
void reclaim_shard_space(const table_session& session, const std::string& partition);

}  // namespace trestle::dynamodb
