#pragma once

#include <string_view>

#include "global_options.hpp"
#include "trestle/untyped_table.hpp"

// The checks and prompts that several table commands share.
namespace trestle::cli {

/// Throws `command_error` if the table does not exist.
[[nodiscard]] table_description describe_existing_table(const untyped_table& table);

/// Asks for confirmation unless `table` is empty. Returns whether it is empty.
bool confirm_unless_empty(const global_options& options, const untyped_table& table);

/// Creates `target` from `schema` if it is missing. An existing table keeps its indexes and, unless
/// it is empty, its TTL setting; the differences are printed.
void prepare_target_table(const global_options& options, const untyped_table& target,
                          const table_schema& schema);

/// Throws `command_error` with `cause` and `progress`, and the exit code of the exception that is
/// being handled or, after a signal, `exit_code::interrupted`.
[[noreturn]] void fail_transfer(std::string_view cause, std::string_view progress);

/// Rethrows the `error` that is being handled, and names --without-settings if that could avoid it.
[[noreturn]] void rethrow_with_settings_hint(const error& cause, const table_schema& schema);

}  // namespace trestle::cli
