#pragma once

#include <fmt/format.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "protocol/error_codes.hpp"
#include "trestle/error.hpp"

namespace trestle::expressions {

/// A request that DynamoDB would refuse. Its cause is DynamoDB's message.
class refusal : public error {
 public:
  refusal(protocol::error_code code, std::string message)
      : error{errc::invalid_argument, message},
        code_{code},
        message_{std::make_shared<const std::string>(std::move(message))} {}

  [[nodiscard]] protocol::error_code get_error_code() const noexcept { return code_; }
  /// The exact message. Unlike `cause()`, it may contain NUL characters.
  [[nodiscard]] std::string_view get_message() const noexcept { return *message_; }

 private:
  protocol::error_code code_;
  std::shared_ptr<const std::string> message_;  // Shared, so that copying cannot throw.
};

/// Throws a ValidationException.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw refusal{protocol::error_code::validation,
                fmt::format(message, std::forward<Args>(args)...)};
}

/// Like `refuse`, with the prefix of many of DynamoDB's messages.
template <class... Args>
[[noreturn]] void refuse_parameter(fmt::format_string<Args...> message, Args&&... args) {
  refuse("One or more parameter values were invalid: {}",
         fmt::format(message, std::forward<Args>(args)...));
}

/// Appends `entry` to a comma-separated list in a message.
inline void append_list_entry(std::string& list, std::string_view entry) {
  list.append(list.empty() ? "" : ", ").append(entry);
}

}  // namespace trestle::expressions
