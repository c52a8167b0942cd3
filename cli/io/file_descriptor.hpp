#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "core/deadline.hpp"

// I/O that throws `command_error` on failure, and when a caught signal interrupts a wait.
namespace trestle::cli {

/// Owns a file descriptor, unless it is negative.
class file_descriptor {
 public:
  explicit file_descriptor(int descriptor) noexcept : descriptor_{descriptor} {}
  file_descriptor(const file_descriptor&) = delete;
  file_descriptor& operator=(const file_descriptor&) = delete;
  ~file_descriptor();

  [[nodiscard]] int get() const noexcept { return descriptor_; }

 private:
  int descriptor_;
};

/// Waits for the poll(2) `events`, an error or a hangup on `descriptor`, and returns those that
/// occurred; zero at `deadline`. A descriptor that is ready takes precedence over a signal.
short wait_for_events(int descriptor, short events, time_point deadline = no_deadline);

/// Whether `descriptor` is a pipe, socket or terminal whose other end has been closed.
[[nodiscard]] bool is_disconnected(int descriptor);

/// Returns zero only at the end of the input.
[[nodiscard]] std::size_t read_some(int descriptor, std::span<char> buffer);

void write_all(int descriptor, std::string_view data);

/// Makes what was written durable, if `descriptor` is a file or a directory.
void sync_file(int descriptor);

}  // namespace trestle::cli
