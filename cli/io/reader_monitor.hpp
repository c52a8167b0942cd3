#pragma once

#include <cstdint>

#include "core/deadline.hpp"

namespace trestle::cli {

/// Detects when the process at the other end of a pipe or socket has read all that was written.
/// Over TCP that is not observable, and the peer's acknowledgement counts as the read.
class reader_monitor {
 public:
  /// `descriptor` is open for writing, and must outlive the monitor.
  explicit reader_monitor(int descriptor);
  reader_monitor(const reader_monitor&) = delete;
  reader_monitor& operator=(const reader_monitor&) = delete;
  /// Restores the capacity of a pipe.
  ~reader_monitor();

  /// False for a file, a terminal or another device, where a completed write is final.
  [[nodiscard]] bool has_reader() const noexcept { return type_ != descriptor_type::other; }

  /// Returns true once no written byte is unread, and false at `deadline`. Throws `command_error`
  /// if the reader closes its end before it has read everything, or a signal is caught.
  [[nodiscard]] bool wait_until_read(time_point deadline);

 private:
  enum class descriptor_type : std::uint8_t { pipe, socket, other };

  [[nodiscard]] bool is_drained() const;
  void shrink_pipe();

  int descriptor_;
  descriptor_type type_ = descriptor_type::other;
  /// Zero until the pipe has been shrunk.
  int original_capacity_ = 0;
};

}  // namespace trestle::cli
