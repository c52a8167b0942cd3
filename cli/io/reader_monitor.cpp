#include "io/reader_monitor.hpp"

#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>

#include "command_error.hpp"
#include "io/file_descriptor.hpp"

namespace trestle::cli {
namespace {

[[noreturn]] void fail_reader_closed() { throw command_error{exit_code::broken_pipe, ""}; }

}  // namespace

reader_monitor::reader_monitor(int descriptor) : descriptor_{descriptor} {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail_with_errno("inspect the output");
  if (S_ISSOCK(status.st_mode)) type_ = descriptor_type::socket;
  if (S_ISFIFO(status.st_mode)) type_ = descriptor_type::pipe;
  shrink_pipe();
}

reader_monitor::~reader_monitor() {
  if (original_capacity_ > 0) fcntl(descriptor_, F_SETPIPE_SZ, original_capacity_);
}

/// A pipe of one page is writable only while it is empty, so POLLOUT reports the read. The kernel
/// refuses to shrink a pipe that holds more.
void reader_monitor::shrink_pipe() {
  if (type_ != descriptor_type::pipe || original_capacity_ > 0) return;
  const int capacity = fcntl(descriptor_, F_GETPIPE_SZ);
  if (fcntl(descriptor_, F_SETPIPE_SZ, 1) >= 0) original_capacity_ = capacity;
}

bool reader_monitor::is_drained() const {
  const bool is_pipe = type_ == descriptor_type::pipe;
  int unread_size = 0;
  if (ioctl(descriptor_, is_pipe ? FIONREAD : SIOCOUTQ, &unread_size) != 0) {
    fail_with_errno("measure the unread output");
  }
  if (unread_size > 0) return false;
  if (is_pipe) return true;
  // Closing a socket discards its unread data, after setting ECONNRESET on the peer.
  int socket_error = 0;
  socklen_t size = sizeof socket_error;
  getsockopt(descriptor_, SOL_SOCKET, SO_ERROR, &socket_error, &size);
  if (socket_error != 0) fail_reader_closed();
  return true;
}

bool reader_monitor::wait_until_read(time_point deadline) {
  using namespace std::chrono_literals;
  if (!has_reader()) return true;
  shrink_pipe();
  // No event reports that a socket was read, or a pipe that another writer has resized or filled,
  // so those are polled: first between yields, and then at a growing interval.
  constexpr int max_yield_count = 20;
  std::chrono::microseconds poll_interval = 20us;
  short events = original_capacity_ > 0 ? wait_for_events(descriptor_, POLLOUT, deadline) : 0;
  for (int poll_count = 0; !is_drained(); ++poll_count) {
    if ((events & ~POLLOUT) != 0) fail_reader_closed();
    const auto now = steady_clock::now();
    if (now >= deadline) return false;
    if (poll_count < max_yield_count) {
      sched_yield();
      continue;
    }
    events = wait_for_events(descriptor_, 0, std::min(deadline, now + poll_interval));
    poll_interval = std::min<std::chrono::microseconds>(2 * poll_interval, 50ms);
  }
  return true;
}

}  // namespace trestle::cli
