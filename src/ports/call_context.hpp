#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <stop_token>
#include <string_view>

#include "core/deadline.hpp"
#include "trestle/error.hpp"

namespace trestle::ports {

/// The cost of one observed call, which may span several threads.
struct usage_meter {
  std::atomic<double> consumed_capacity = 0;
  std::atomic<std::int64_t> retry_count = 0;
};

/// The service rejected a request for lack of capacity. Nothing was written.
class throttled_error : public error {
 public:
  explicit throttled_error(std::string_view cause) : error{errc::unavailable, cause} {}
};

/// How long a request that has been sent may still take after a stop is requested.
inline constexpr std::chrono::seconds stop_grace_period{1};

/// Accompanies every call to a backend. Once the deadline passes or a stop is requested, the
/// backend ends any wait (for a connection, a lock or a retry) and throws `errc::unavailable`. A
/// request that has been sent is abandoned at the deadline, or `stop_grace_period` after the stop;
/// if it may have written, that throws `outcome_unknown`. The backend's own timeouts also apply.
struct call_context {
  time_point deadline = no_deadline;
  std::stop_token stop = {};
  /// Null unless the call is observed.
  usage_meter* meter = nullptr;
  /// Makes a throttled request throw `throttled_error` at once, for callers that pace the retries.
  bool fail_if_throttled = false;

  [[nodiscard]] bool has_deadline() const noexcept { return deadline < no_deadline; }

  [[nodiscard]] bool is_cancelled() const noexcept {
    return stop.stop_requested() || (has_deadline() && steady_clock::now() >= deadline);
  }

  /// A copy whose deadline is at most `timeout` from now.
  [[nodiscard]] call_context with_timeout(std::chrono::duration<double> timeout) const {
    return {std::min(deadline, make_deadline(timeout)), stop, meter, fail_if_throttled};
  }

  void record_retry() const noexcept {
    if (meter != nullptr) ++meter->retry_count;
  }
  void record_capacity(double units) const noexcept {
    if (meter != nullptr) meter->consumed_capacity += units;
  }
};

}  // namespace trestle::ports
