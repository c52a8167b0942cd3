#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>

#include "ports/call_context.hpp"
#include "runtime/timer.hpp"

namespace trestle::sql {

/// While it exists, shuts a socket down at the deadline of `context`, or `grace_period` after its
/// stop request. That interrupts a blocking call of a client library. It costs nothing for a
/// `context` with neither, and wakes no thread unless it expires.
class socket_deadline {
 public:
  socket_deadline(timer_queue& timers, int socket, const ports::call_context& context,
                  std::chrono::milliseconds grace_period = ports::stop_grace_period);
  socket_deadline(const socket_deadline&) = delete;
  socket_deadline& operator=(const socket_deadline&) = delete;
  ~socket_deadline();

  [[nodiscard]] bool has_expired() const noexcept { return has_expired_; }

 private:
  void shut_down_socket() noexcept;
  void expire_at(time_point expiry) noexcept;

  /// A duplicate, because a client library closes its descriptor at any failure.
  int descriptor_ = -1;
  std::atomic<bool> has_expired_ = false;
  std::optional<timer> timer_;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
};

}  // namespace trestle::sql
