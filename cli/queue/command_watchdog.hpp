#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "command_error.hpp"
#include "io/file_descriptor.hpp"

namespace trestle::cli {

/// Runs a worker's commands so that none outlives its job's lease. A separate process kills them,
/// with their descendants, when the worker dies or stays suspended. Thread-safe.
class command_watchdog {
 public:
  /// The argv[0] with which this program runs `run_process`. Without "trestle" in its name, the
  /// watchdog survives a `pkill` or `killall` of the worker.
  static constexpr std::string_view program_name = "job-watchdog";

  /// Starts the watchdog process. `lease` is the duration of the jobs' leases.
  explicit command_watchdog(std::chrono::milliseconds lease);
  command_watchdog(const command_watchdog&) = delete;
  command_watchdog& operator=(const command_watchdog&) = delete;
  ~command_watchdog();

  /// Runs `argv` as `spawn_session` does, with `input` on stdin, and returns its wait status. Once
  /// `is_lease_lost` returns true, kills the command and returns nothing. If the command fails, the
  /// rest of its process group is killed too. Throws `command_error` if it cannot be started.
  [[nodiscard]] std::optional<int> run_command(std::span<const std::string> argv,
                                               std::span<const std::string> variables,
                                               std::string_view input,
                                               const std::function<bool()>& is_lease_lost) const;

  /// Sends SIGTERM to the commands, and gives them a grace period after the worker's exit.
  void terminate_commands() const noexcept;

  /// The watchdog's main function. It reads messages from stdin, until the worker closes it.
  [[nodiscard]] static exit_code run_process();

 private:
  [[nodiscard]] int start_process();

  std::chrono::milliseconds lease_;
  pid_t process_id_ = 0;
  file_descriptor socket_;
};

}  // namespace trestle::cli
