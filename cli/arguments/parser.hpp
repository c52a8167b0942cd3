#pragma once

#include <span>

#include "arguments/command.hpp"

namespace trestle::cli {

/// Parses `words`, which exclude the program name, and runs the action of the selected subcommand
/// of `root`, or prints the help or the version. Throws `command_error` for invalid arguments.
[[nodiscard]] exit_code parse_and_run(const command& root, std::span<const std::string> words);

}  // namespace trestle::cli
