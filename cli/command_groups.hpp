#pragma once

#include <memory>

#include "arguments/command.hpp"
#include "global_options.hpp"

namespace trestle::cli {

// Each adds its subcommands to `root`. `options` must outlive `root`.
void declare_queue_commands(command& root, const global_options& options);
void declare_condition_commands(command& root, const global_options& options);
void declare_table_commands(command& root, const global_options& options);
void declare_serve_command(command& root, const global_options& options);

/// The action that calls `function` after parsing has filled `options` and `*arguments`.
template <class Arguments>
[[nodiscard]] command::action_type bind_action(exit_code (*function)(const global_options&,
                                                                     const Arguments&),
                                               const global_options& options,
                                               const std::shared_ptr<Arguments>& arguments) {
  return [function, &options, arguments] { return function(options, *arguments); };
}

}  // namespace trestle::cli
