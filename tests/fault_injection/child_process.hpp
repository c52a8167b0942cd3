#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "scenario.hpp"
#include "support/process.hpp"
#include "support/temporary_directory.hpp"

// The child processes that the scenarios kill. Each logs the results of its calls, one per line:
//
//   committed ORDER    An order and its receipt are committed.
//   pushed NOTE        A job without an order is pushed.
//   failed NAME        That commit or push was certainly not applied.
//   took NAME ID FENCE
//   acked NAME         The ack was accepted.
//   fault KIND         It has injected a fault into itself.
//
// Any other line is a violation.
namespace trestle::torture {

inline constexpr std::string_view child_process_flag = "--child-process";
inline constexpr std::int64_t account_count = 5;

/// In the child: runs the role that was passed to `process_launcher::start`, and exits.
[[noreturn]] void run_child_process(const testing::arguments& arguments);

/// Starts child processes on a scenario's database, and keeps their logs.
class process_launcher {
 public:
  explicit process_launcher(scenario_context& context) : context_{context} {}

  [[nodiscard]] testing::process start(std::string_view role);
  /// Every complete line of every log.
  [[nodiscard]] std::vector<std::string> read_history() const;
  /// The total size of the logs, in bytes.
  [[nodiscard]] std::uintmax_t get_history_size() const;
  /// Waits for `child` to exit, and throws `failure_message` unless it exits with `status`.
  void expect_exit(testing::process& child, int status, std::string_view failure_message) const;

 private:
  scenario_context& context_;
  testing::temporary_directory log_directory_;
  int child_count_ = 0;
};

}  // namespace trestle::torture
