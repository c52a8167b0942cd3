#pragma once

#include <algorithm>
#include <chrono>

namespace trestle {

using steady_clock = std::chrono::steady_clock;
using time_point = steady_clock::time_point;

/// The deadline of a wait without a timeout. It is not `time_point::max()`, because the standard
/// library's timed waits overflow on that value and return at once.
inline constexpr time_point no_deadline{std::chrono::years{200}};

/// The time `timeout` from now, at most `no_deadline`. A negative or NaN `timeout` counts as zero.
/// Every duration type converts to the parameter without overflow.
[[nodiscard]] inline time_point make_deadline(std::chrono::duration<double> timeout) noexcept {
  if (timeout >= std::chrono::years{100} && timeout.count() > 0) return no_deadline;
  return steady_clock::now() +
         std::chrono::ceil<steady_clock::duration>(std::max(decltype(timeout)::zero(), timeout));
}

}  // namespace trestle
