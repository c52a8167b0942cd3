#pragma once

#include <chrono>
#include <memory>

namespace trestle {

class runtime;

/// A clock for unit tests, which changes only through `advance`. As `options::clock` of an embedded
/// database, it decides when delays, retries and leases end and when records expire. Timeouts, such
/// as that of `take_for`, stay in real time. Copies share one time. Thread-safe.
class manual_clock {
 public:
  using time_point = std::chrono::system_clock::time_point;

  explicit manual_clock(time_point start = std::chrono::system_clock::now());

  [[nodiscard]] time_point get_time() const noexcept;

  /// Adds `duration` to the time, and makes blocked consumers poll again. Throws `error` if
  /// `duration` is negative or the time would overflow.
  void advance(std::chrono::nanoseconds duration) const;

 private:
  friend class runtime;
  struct state;

  std::shared_ptr<state> state_;
};

}  // namespace trestle
