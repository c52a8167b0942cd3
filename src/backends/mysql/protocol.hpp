#pragma once

#include <string_view>

#include "backends/mysql/session.hpp"

struct st_mysql;

// The steps of a round trip, on any handle. Failures throw `sql::server_error`.
namespace trestle::mysql {

using row_visitor = detail::function_ref<bool(const sql::row&)>;

inline constexpr auto ignore_rows = [](const sql::row&) { return false; };

/// Throws `errc::unsupported` if the server's version is too old.
[[nodiscard]] server_kind detect_server_kind(st_mysql* handle);

/// Returns without waiting. If it throws, the server has executed none of `statements`.
void send_statements(st_mysql* handle, std::string_view statements);

/// Reads the whole response to the next statement that was sent, whatever `visit` returns or
/// throws.
sql::effect receive_response(st_mysql* handle, row_visitor visit = ignore_rows);

}  // namespace trestle::mysql
