#pragma once

#include <chrono>

namespace trestle {

/// A random delay before retry number `attempt` (from 0): up to `initial_delay`, doubling up to
/// `max_delay`.
[[nodiscard]] std::chrono::microseconds get_backoff(int attempt,
                                                    std::chrono::microseconds initial_delay,
                                                    std::chrono::microseconds max_delay);

}  // namespace trestle
