#pragma once

#include <sys/types.h>

#include <span>
#include <string>

namespace trestle::cli {

/// Starts `program`, searched in PATH and never run through a shell, as the leader of a new
/// session, so that the terminal's signals do not reach it. `input` becomes its stdin, and
/// `variables` ("NAME=value") override the inherited environment. Throws `command_error` on
/// failure.
[[nodiscard]] pid_t spawn_session(const std::string& program, std::span<const std::string> argv,
                                  std::span<const std::string> variables, int input);

/// Waits for the child to exit, and returns its wait status.
int reap_child(pid_t id) noexcept;

}  // namespace trestle::cli
