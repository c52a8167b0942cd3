#pragma once

#include <string>

#include "backends/dynamodb/transport/aws_config.hpp"
#include "ports/call_context.hpp"
#include "trestle/options.hpp"

// Credentials that another program prints. The program is killed when the context is cancelled. It
// inherits the terminal and standard error, for prompts and diagnostics, but not standard input.
namespace trestle::dynamodb {

/// Runs a profile's `credential_process` command line with /bin/sh.
[[nodiscard]] aws_credentials run_credential_process(const ports::call_context& context,
                                                     const std::string& command);

/// Runs `aws configure export-credentials` for the profile of `config`, without a shell. `region`
/// is passed on unless `config` has a region of its own.
[[nodiscard]] aws_credentials run_aws_cli(const ports::call_context& context,
                                          const aws_config& config, const std::string& region);

}  // namespace trestle::dynamodb
