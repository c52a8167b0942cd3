#pragma once

#include <atomic>
#include <functional>
#include <stop_token>
#include <thread>

#include "scenario.hpp"
#include "support/process.hpp"

namespace trestle::torture {

/// Runs a blocking call on its own thread. The destructor requests a stop.
class waiter {
 public:
  enum class wait_status : std::uint8_t { waiting, woken, stopped, failed };

  /// `wait` returns whether it was woken.
  explicit waiter(std::function<bool(const std::stop_token&)> wait)
      : thread_{[this, wait = std::move(wait)](const std::stop_token& stop) {
          try {
            status_ = wait(stop) ? wait_status::woken : wait_status::stopped;
          } catch (const std::exception& exception) {
            testing::print_line(exception.what());
            status_ = wait_status::failed;
          }
        }} {}

  void stop() { thread_.request_stop(); }
  [[nodiscard]] bool is_waiting() const { return status_ == wait_status::waiting; }
  /// Returns whether the call ends with `expected` within a minute.
  [[nodiscard]] bool wait_for_status(wait_status expected) const {
    return testing::wait_until([&] { return !is_waiting(); }) && status_ == expected;
  }

 private:
  std::atomic<wait_status> status_ = wait_status::waiting;
  std::jthread thread_;
};

}  // namespace trestle::torture
