#include "core/backoff.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace trestle {

std::chrono::microseconds get_backoff(int attempt, std::chrono::microseconds initial_delay,
                                      std::chrono::microseconds max_delay) {
  thread_local std::minstd_rand generator{std::random_device{}()};
  const double ceiling = std::min(std::ldexp(static_cast<double>(initial_delay.count()), attempt),
                                  static_cast<double>(max_delay.count()));
  return std::chrono::microseconds{
      std::llround(std::uniform_real_distribution{0.0, ceiling}(generator))};
}

}  // namespace trestle
