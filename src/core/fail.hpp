#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

#include "trestle/error.hpp"

namespace trestle {

/// Throws `error` with a formatted cause.
template <class... Args>
[[noreturn]] void fail(errc code, fmt::format_string<Args...> cause, Args&&... args) {
  throw error{code, fmt::format(cause, std::forward<Args>(args)...)};
}

/// Throws `outcome_unknown` for an error that followed an attempt which may have been applied.
[[noreturn]] void fail_outcome_unknown(std::string_view cause);

/// External text for a message: in quotes, truncated, control characters and
/// invalid UTF-8 escaped.
[[nodiscard]] std::string quote_excerpt(std::string_view text);

}  // namespace trestle
