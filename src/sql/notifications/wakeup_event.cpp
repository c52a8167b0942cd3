#include "sql/notifications/wakeup_event.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <system_error>
#include <tuple>

#include "core/fail.hpp"

namespace trestle::sql {

wakeup_event::wakeup_event() {
  if (pipe2(pipe_.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
    fail(errc::unavailable, "cannot open a pipe: {}", std::generic_category().message(errno));
  }
}

wakeup_event::~wakeup_event() {
  for (const int descriptor : pipe_) close(descriptor);
}

void wakeup_event::set() const noexcept { std::ignore = write(pipe_[1], "!", 1); }

bool wakeup_event::wait_until(time_point deadline, int socket) const noexcept {
  using namespace std::chrono_literals;
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(
      std::clamp<steady_clock::duration>(deadline - steady_clock::now(), 0s, 24h));
  std::array descriptors{pollfd{.fd = pipe_[0], .events = POLLIN, .revents = 0},
                         pollfd{.fd = socket, .events = POLLIN, .revents = 0}};
  poll(descriptors.data(), descriptors.size(), static_cast<int>(timeout.count()));
  std::array<char, 1024> buffer{};
  return descriptors[0].revents != 0 && read(pipe_[0], buffer.data(), buffer.size()) > 0;
}

}  // namespace trestle::sql
