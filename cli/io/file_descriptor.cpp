#include "io/file_descriptor.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>

#include "command_error.hpp"
#include "io/interruption.hpp"

namespace trestle::cli {
namespace {

bool is_errno_transient() { return errno == EINTR || errno == EAGAIN; }

timespec get_time_until(time_point deadline) {
  using namespace std::chrono_literals;
  const auto remaining = std::max<std::chrono::nanoseconds>(deadline - steady_clock::now(), 0ns);
  return {.tv_sec = remaining / 1s, .tv_nsec = (remaining % 1s).count()};
}

}  // namespace

file_descriptor::~file_descriptor() {
  if (descriptor_ >= 0) close(descriptor_);
}

short wait_for_events(int descriptor, short events, time_point deadline) {
  std::array watched{pollfd{descriptor, events, 0},
                     pollfd{get_interruption_descriptor(), POLLIN, 0}};
  while (true) {
    const timespec timeout = get_time_until(deadline);
    const int ready_count =
        ppoll(watched.data(), watched.size(), deadline < no_deadline ? &timeout : nullptr, nullptr);
    if (ready_count < 0 && errno != EINTR) fail_with_errno("poll a file descriptor");
    if (ready_count == 0 || watched[0].revents != 0) return watched[0].revents;
    check_interruption();
  }
}

bool is_disconnected(int descriptor) {
  pollfd watched{descriptor, 0, 0};
  return poll(&watched, 1, 0) > 0;
}

std::size_t read_some(int descriptor, std::span<char> buffer) {
  while (true) {
    wait_for_events(descriptor, POLLIN);
    const ssize_t size = read(descriptor, buffer.data(), buffer.size());
    // Ctrl-C also ends the program that writes to the pipe, possibly in the middle of a line.
    check_interruption();
    if (size >= 0) return static_cast<std::size_t>(size);
    if (!is_errno_transient()) fail_with_errno("read the input", exit_code::invalid_input);
  }
}

void write_all(int descriptor, std::string_view data) {
  while (!data.empty()) {
    wait_for_events(descriptor, POLLOUT);
    const ssize_t size = write(descriptor, data.data(), data.size());
    if (size >= 0) {
      data.remove_prefix(static_cast<std::size_t>(size));
    } else if (errno == EPIPE || errno == ECONNRESET) {
      throw command_error{exit_code::broken_pipe, ""};
    } else if (!is_errno_transient()) {
      fail_with_errno("write the output");
    }
  }
}

void sync_file(int descriptor) {
  if (fsync(descriptor) != 0 && errno != EINVAL && errno != EROFS) {
    fail_with_errno("write the output");
  }
}

}  // namespace trestle::cli
