#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "ports/call_context.hpp"

namespace trestle::dynamodb {

struct subprocess_result {
  /// 128 plus the signal number if a signal ended the program.
  int exit_status = 0;
  std::string output = {};
};

/// Runs `arguments[0]`, which is searched on PATH, and collects its standard output. Returns an
/// error code if it cannot start. `variables` ("NAME=value") override the inherited environment.
/// Kills it and throws `error`, naming `name`, if `context` is cancelled or the output exceeds 1
/// MiB.
[[nodiscard]] std::expected<subprocess_result, std::error_code> run_subprocess(
    const ports::call_context& context, std::string_view name, std::vector<std::string> arguments,
    std::vector<std::string> variables = {});

}  // namespace trestle::dynamodb
