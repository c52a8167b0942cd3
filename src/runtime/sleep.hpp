#pragma once

#include <chrono>

#include "ports/call_context.hpp"

namespace trestle {

/// Blocks for `duration` and returns true. Returns false as soon as a stop is requested, and at
/// once if the deadline of `context` would pass first.
[[nodiscard]] bool sleep_for(const ports::call_context& context,
                             std::chrono::duration<double> duration);

}  // namespace trestle
