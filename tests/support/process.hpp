#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trestle/detail/function_ref.hpp"

namespace trestle::testing {

using arguments = std::vector<std::string>;

/// A child process. It is killed when this is destroyed, or if the thread that started it dies.
class process {
 public:
  /// Runs `command`, whose first element is a path or on PATH. Its output goes to `log_file` if
  /// that is not empty, and otherwise to `read_line`.
  explicit process(const arguments& command, const std::filesystem::path& log_file = {});
  process(process&& other) noexcept;
  process& operator=(process&&) = delete;
  ~process();

  /// The next line of output, or nothing at end of file. Throws after two minutes without output.
  [[nodiscard]] std::optional<std::string> read_line();
  void signal(int signal_number) const;
  /// Sends SIGKILL, and waits for the process to exit.
  void kill();
  [[nodiscard]] bool is_running();
  /// The exit code, or 128 plus the signal number. Unread output must fit a pipe (64 KB).
  int wait();

 private:
  void reap(int flags);

  pid_t pid_ = -1;
  int output_descriptor_ = -1;
  std::string output_buffer_;
  std::optional<int> status_;
};

/// A function that the test program can run in a child process. Define it at namespace scope:
///
///     const child_program echo{"echo", [](const arguments& input) { print_line(input[0]); }};
///     auto child = echo.start({"hello"});
///
/// The child exits with 0, or with 1 if its body throws or fails an expectation.
class child_program {
 public:
  child_program(std::string name, std::function<void(const arguments&)> body);

  [[nodiscard]] process start(const arguments& child_arguments = {}) const;

 private:
  std::string name_;
};

/// Prints and flushes a line, for the parent's `read_line`. Safe to call from any thread.
void print_line(std::string_view line);

/// Polls until `predicate` is true, and returns whether that was within `timeout`.
[[nodiscard]] bool wait_until(detail::function_ref<bool()> predicate,
                              std::chrono::seconds timeout = std::chrono::seconds{60});

}  // namespace trestle::testing
