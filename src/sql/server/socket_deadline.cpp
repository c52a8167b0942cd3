#include "sql/server/socket_deadline.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <exception>
#include <system_error>

#include "core/fail.hpp"

namespace trestle::sql {

socket_deadline::socket_deadline(timer_queue& timers, int socket,
                                 const ports::call_context& context,
                                 std::chrono::milliseconds grace_period) {
  if (socket < 0 || (!context.has_deadline() && !context.stop.stop_possible())) return;
  descriptor_ = fcntl(socket, F_DUPFD_CLOEXEC, 0);
  if (descriptor_ < 0) {
    fail(errc::unavailable, "cannot duplicate a socket descriptor: {}",
         std::generic_category().message(errno));
  }
  timer_.emplace(timers, [this] { shut_down_socket(); });
  if (context.has_deadline()) expire_at(context.deadline);
  if (!context.stop.stop_possible()) return;
  on_stop_.emplace(context.stop, [this, deadline = context.deadline, grace_period] {
    expire_at(std::min(deadline, make_deadline(grace_period)));
  });
}

socket_deadline::~socket_deadline() {
  on_stop_.reset();
  timer_.reset();
  if (descriptor_ >= 0) close(descriptor_);
}

void socket_deadline::shut_down_socket() noexcept {
  has_expired_ = true;
  shutdown(descriptor_, SHUT_RDWR);
}

void socket_deadline::expire_at(time_point expiry) noexcept try {
  timer_->schedule_at(expiry);
} catch (const std::exception&) {
  shut_down_socket();  // The timer thread cannot start, so nothing else would end the call.
}

}  // namespace trestle::sql
