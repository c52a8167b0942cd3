#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace trestle::cli {

enum class exit_code : std::uint8_t {
  success = 0,
  no_result = 1,      ///< No job, no match, a timeout, or "no" at a prompt.
  invalid_input = 2,  ///< The command line or the input is invalid.
  unavailable = 3,    ///< A later retry may succeed.
  failed = 4,
  interrupted = 130,
  broken_pipe = 141,
};

[[nodiscard]] constexpr exit_code make_exit_code(bool has_result) {
  return has_result ? exit_code::success : exit_code::no_result;
}

/// Ends the command with `code()`. A message that is not empty is printed on stderr.
class command_error : public std::runtime_error {
 public:
  command_error(exit_code code, const std::string& message) : runtime_error{message}, code_{code} {}

  [[nodiscard]] exit_code code() const noexcept { return code_; }

 private:
  exit_code code_;
};

/// Throws `command_error` with `exit_code::invalid_input`.
template <class... Args>
[[noreturn]] void reject_input(fmt::format_string<Args...> message, Args&&... args) {
  throw command_error{exit_code::invalid_input, fmt::format(message, std::forward<Args>(args)...)};
}

/// Throws `command_error` with the message "cannot `action`: " and the description of `errno`.
[[noreturn]] void fail_with_errno(std::string_view action, exit_code code = exit_code::failed);

/// Converts the exception that is being handled. Call it only in a catch block.
[[nodiscard]] command_error get_current_error();

/// Rethrows the exception that is being handled, with `progress` appended to its message: how much
/// of the command's work was applied. Call it only in a catch block.
[[noreturn]] void rethrow_with_context(std::string_view progress);

}  // namespace trestle::cli
