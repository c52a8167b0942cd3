#pragma once

#include <chrono>
#include <stop_token>

// SIGINT, SIGTERM and SIGHUP end the process at once, unless `install_interrupt_handler` was
// called.
namespace trestle::cli {

/// From the first call on, the first of those signals only requests a stop through this token.
std::stop_token install_interrupt_handler();

/// A second signal runs this token's callbacks, and then ends the process.
[[nodiscard]] std::stop_token get_abort_token();

/// Throws `command_error` if a signal has been caught.
void check_interruption();

/// A descriptor that is readable once a signal has been caught; -1 without the handler.
[[nodiscard]] int get_interruption_descriptor() noexcept;

/// Returns false as soon as a signal has been caught, and otherwise true after `duration`.
[[nodiscard]] bool sleep_unless_interrupted(std::chrono::milliseconds duration);

/// Ends the process by the signal that was caught, which makes a calling shell stop as well.
void exit_by_signal() noexcept;

}  // namespace trestle::cli
