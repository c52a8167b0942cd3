#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "queues/lease.hpp"
#include "runtime/wait_limits.hpp"

namespace trestle::queues {

/// Claims up to `limit` jobs, and waits for the first within `limits`. It also waits through an
/// outage, and throws if that outlasts the timeout.
[[nodiscard]] std::vector<lease_ptr> take_jobs(const std::shared_ptr<queue_client>& client,
                                               std::size_t limit, const wait_limits& limits);

/// Stores the outcomes of jobs that a take claimed but does not return. If that fails, it reports
/// `action` and leaves the jobs to their leases, so that the take's other jobs are unaffected.
void discard_jobs(queue_client& client, std::span<const job_outcome> outcomes,
                  const wait_limits& limits, std::string_view action);

}  // namespace trestle::queues
