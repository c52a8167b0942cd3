#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>

#include "ports/job_store.hpp"
#include "ports/notifier.hpp"

// What every committer does once a transaction has committed, or may have.
namespace trestle::ports {

using job_operations = std::span<const std::shared_ptr<const job_operation>>;

/// Calls the `callback` member of each of `jobs`, then notifies the queues that were pushed to.
inline void announce_outcome(notifier& notifications, job_operations jobs,
                             std::function<void()> job_operation::* callback) {
  std::set<std::string> channels;
  for (const auto& step : jobs) {
    if (const auto& function = (*step).*callback) function();
    if (std::holds_alternative<new_job>(step->change)) channels.insert(get_channel(step->queue));
  }
  for (const std::string& channel : channels) notifications.publish(channel);
}

inline void announce_commit(notifier& notifications, job_operations jobs) {
  announce_outcome(notifications, jobs, &job_operation::on_commit);
}

inline void announce_unknown_outcome(notifier& notifications, job_operations jobs) {
  announce_outcome(notifications, jobs, &job_operation::on_outcome_unknown);
}

}  // namespace trestle::ports
