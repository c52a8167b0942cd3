#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "ports/call_context.hpp"
#include "trestle/database.hpp"

namespace trestle::testing {

/// Decides how the writes to jobs and conditions fail. Reads are unaffected.
struct fault_injector {
  /// Writes throw `errc::unavailable`.
  std::atomic<bool> has_outage = false;
  /// This many writes are applied, and then throw `outcome_unknown`.
  std::atomic<int> responses_to_drop = 0;
  std::atomic<bool> outage_follows_loss = false;
  /// May block or throw. `has_changes` is true for a request with job outcomes.
  std::function<void(const ports::call_context&, bool has_changes)> before_write = {};
};

/// An in-memory database whose writes pass through `faults`.
[[nodiscard]] database inject_faults(const std::shared_ptr<fault_injector>& faults,
                                     options settings);

}  // namespace trestle::testing
