#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "backends/dynamodb/stores/job_index.hpp"
#include "backends/dynamodb/stores/queue_directory.hpp"
#include "ports/job_store.hpp"

namespace trestle::dynamodb {

/// The order in which a single consumer receives jobs.
[[nodiscard]] bool precedes_in_claim_order(const index_entry& left, const index_entry& right);

/// The first `limit` jobs that can be claimed in one shard, including those whose delay or lease
/// has ended. It never writes, and reads no job that is still delayed or leased.
[[nodiscard]] std::vector<index_entry> peek_ready_entries(const table_session& session,
                                                          const std::string& partition,
                                                          std::size_t limit);

/// Claims jobs from one shard that has any, visiting the shards in round-robin order.
[[nodiscard]] ports::claim_reply claim_jobs(const table_session& session,
                                            queue_directory& directory,
                                            const ports::queue_id& queue,
                                            const ports::claim_request& request);

}  // namespace trestle::dynamodb
