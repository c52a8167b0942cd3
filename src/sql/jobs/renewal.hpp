#pragma once

#include "ports/job_store.hpp"
#include "sql/jobs/lease_changes.hpp"

namespace trestle::sql::jobs {

/// Implements `job_store::renew_leases`.
[[nodiscard]] ports::renewal_reply renew_leases(const ports::call_context& context, queue_ref queue,
                                                lease_changes renewals);

}  // namespace trestle::sql::jobs
