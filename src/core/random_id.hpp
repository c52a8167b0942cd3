#pragma once

#include <cstdint>
#include <random>

namespace trestle {

/// A positive number that no other process has.
[[nodiscard]] inline std::int64_t generate_random_id() {
  std::random_device source;
  return std::uniform_int_distribution<std::int64_t>{1}(source);
}

}  // namespace trestle
