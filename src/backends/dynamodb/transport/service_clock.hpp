#pragma once

#include <atomic>
#include <chrono>

#include "core/deadline.hpp"

namespace trestle::dynamodb {

/// Estimates a service's time from the Date headers of its responses. Thread-safe.
class service_clock {
 public:
  /// The local time, unless the Date headers prove it wrong.
  [[nodiscard]] std::chrono::system_clock::time_point get_time() const;

  /// Records the Date of a response that has just arrived for a request sent at `send_time`.
  void record_date(std::chrono::sys_seconds date, time_point send_time);

 private:
  static constexpr auto unknown_offset = std::chrono::nanoseconds::min();

  /// The service's time minus that of the steady clock, which cannot be set.
  std::atomic<std::chrono::nanoseconds> offset_ = unknown_offset;
};

}  // namespace trestle::dynamodb
