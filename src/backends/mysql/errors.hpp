#pragma once

#include <string_view>

#include "sql/server/server_error.hpp"

struct st_mysql;

namespace trestle::mysql {

/// MySQL's code for an exceeded `max_execution_time`, which Connector/C does not name.
inline constexpr unsigned execution_time_exceeded = 3024;

/// Classifies a native error. Its message starts with `description`.
[[nodiscard]] sql::server_error make_server_error(unsigned native_code, std::string_view message,
                                                  std::string_view description);
/// The same for the last failure on `handle`.
[[nodiscard]] sql::server_error get_last_error(st_mysql* handle, std::string_view description);

}  // namespace trestle::mysql
