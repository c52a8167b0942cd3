#include "trestle/error.hpp"

#include <string>

#include "trestle/detail/type_info.hpp"

namespace trestle {
namespace {
constexpr std::string_view message_prefix = "trestle: ";

/// Escapes NUL characters, at which `what()` would end.
std::string format_message(std::string_view cause) {
  std::string message{message_prefix};
  for (const char character : cause) {
    message += character == '\0' ? "\\0" : std::string_view{&character, 1};
  }
  return message;
}
}  // namespace

error::error(errc code, std::string_view cause)
    : std::runtime_error{format_message(cause)}, code_{code} {}

std::string_view error::cause() const noexcept {
  return std::string_view{what()}.substr(message_prefix.size());
}

void detail::refuse_value(std::string_view cause) { throw error{errc::invalid_argument, cause}; }

}  // namespace trestle
