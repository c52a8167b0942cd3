#pragma once

#include <array>

#include "core/deadline.hpp"

namespace trestle::sql {

/// Lets any thread interrupt the one thread that waits on a socket.
class wakeup_event {
 public:
  wakeup_event();
  wakeup_event(const wakeup_event&) = delete;
  wakeup_event& operator=(const wakeup_event&) = delete;
  ~wakeup_event();

  void set() const noexcept;

  /// Waits until the event is set, `deadline` passes or `socket` is readable. Returns whether the
  /// event was set, and resets it.
  bool wait_until(time_point deadline, int socket = -1) const noexcept;

 private:
  std::array<int, 2> pipe_{};
};

}  // namespace trestle::sql
