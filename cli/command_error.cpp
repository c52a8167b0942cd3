#include "command_error.hpp"

#include <cerrno>
#include <system_error>

#include "trestle/error.hpp"

namespace trestle::cli {
namespace {

exit_code to_exit_code(errc code) {
  switch (code) {
    case errc::invalid_argument:
    case errc::invalid_data:
    case errc::no_such_table: return exit_code::invalid_input;
    case errc::unavailable:
    case errc::contention: return exit_code::unavailable;
    default: return exit_code::failed;
  }
}

}  // namespace

void fail_with_errno(std::string_view action, exit_code code) {
  const std::string cause = std::generic_category().message(errno);
  throw command_error{code, fmt::format("cannot {}: {}", action, cause)};
}

command_error get_current_error() {
  try {
    throw;
  } catch (const command_error& exception) {
    return exception;
  } catch (const error& exception) {
    return {to_exit_code(exception.code()), std::string{exception.cause()}};
  } catch (const std::exception& exception) {
    return {exit_code::failed, exception.what()};
  }
}

void rethrow_with_context(std::string_view progress) {
  const command_error exception = get_current_error();
  const std::string_view cause =
      exception.code() == exit_code::broken_pipe ? "the output was closed" : exception.what();
  throw command_error{exception.code(), fmt::format("{}; {}", cause, progress)};
}

}  // namespace trestle::cli
