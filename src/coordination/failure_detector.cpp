#include "coordination/failure_detector.hpp"

#include <algorithm>
#include <utility>

namespace trestle::coordination {
namespace {

bool is_signalled(const ports::waiter_entry& entry) {
  return entry.state == ports::waiter_state::signalled;
}

/// A signalled waiter must consume its signal, whatever heartbeats its process sends.
bool has_progressed(const ports::waiter_entry& before, const ports::waiter_entry& after) {
  return is_signalled(before) != is_signalled(after) ||
         (!is_signalled(after) && before.heartbeat != after.heartbeat);
}

}  // namespace

failure_detector::liveness_result failure_detector::check_waiters(
    std::span<const ports::waiter_entry> waiters, time_point now) {
  // After a gap in this process's polls, as in an outage, the others may have had one too.
  if (now - std::exchange(last_poll_time_, now) > timeout / 2) clear_observations();
  const auto previous = std::exchange(observations_, {});
  liveness_result result;
  if (std::ranges::none_of(waiters, is_signalled)) return result;

  time_point unconsumed_since = now;
  for (const ports::waiter_entry& entry : waiters) {
    const auto before = previous.find(entry.number);
    const bool is_unchanged =
        before != previous.end() && !has_progressed(before->second.entry, entry);
    const time_point since = is_unchanged ? before->second.unchanged_since : now;
    observations_.emplace(entry.number, waiter_observation{entry, since});
    if (is_signalled(entry)) unconsumed_since = std::min(unconsumed_since, since);
  }
  result.is_heartbeat_due =
      now - std::max(unconsumed_since, last_heartbeat_time_) >= heartbeat_interval;
  if (result.is_heartbeat_due) last_heartbeat_time_ = now;
  for (const auto& [number, observed] : observations_) {
    if (now - std::max(observed.unchanged_since, unconsumed_since) >= timeout) {
      result.dead_waiters.push_back(number);
    }
  }
  return result;
}

}  // namespace trestle::coordination
