#pragma once

#include <string>
#include <string_view>

struct sqlite3;

namespace trestle::sqlite {

/// Quotes `path` for a message. A long path loses its start, since its end is more specific.
[[nodiscard]] std::string quote_path(std::string_view path);

/// Throws the `error` that describes the last failed call on `handle`.
[[noreturn]] void throw_last_error(sqlite3* handle);

}  // namespace trestle::sqlite
