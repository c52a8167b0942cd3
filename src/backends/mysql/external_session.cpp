#include "backends/mysql/external_session.hpp"

#include <mysql.h>

#include "backends/mysql/statement.hpp"
#include "core/fail.hpp"

namespace trestle::mysql {
namespace {

MYSQL* require_connected(MYSQL* handle) {
  if (handle == nullptr || mysql_get_server_info(handle) == nullptr) {
    fail(errc::invalid_argument, "the MYSQL handle is not connected");
  }
  return handle;
}

}  // namespace

external_session::external_session(st_mysql* handle)
    : handle_{require_connected(handle)}, server_kind_{detect_server_kind(handle)} {}

sql::effect external_session::execute(std::string_view statement, sql::parameters values) {
  return execute_statement(statement, values, ignore_rows);
}

void external_session::defer(std::string_view statement, sql::parameters values) {
  execute_statement(statement, values, ignore_rows);
}

void external_session::query(std::string_view statement, sql::parameters values,
                             row_visitor visit) {
  execute_statement(statement, values, visit);
}

bool external_session::in_transaction() const noexcept {
  unsigned status = 0;
  mariadb_get_infov(handle_, MARIADB_CONNECTION_SERVER_STATUS, &status);
  return (status & SERVER_STATUS_IN_TRANS) != 0 || (status & SERVER_STATUS_AUTOCOMMIT) == 0;
}

sql::effect external_session::execute_statement(std::string_view statement, sql::parameters values,
                                                row_visitor visit) {
  std::string text;
  append_statement(text, statement, values, quoting::hexadecimal);
  // What fits the server's first buffer is never refused, so most calls need not ask for the limit.
  constexpr std::size_t always_accepted_size = 16'000;
  if (text.size() > always_accepted_size)
    require_fits_packet(text.size(), get_max_allowed_packet());
  send_statements(handle_, text);
  return receive_response(handle_, visit);
}

std::size_t external_session::get_max_allowed_packet() {
  if (max_allowed_packet_ == 0) {
    query("SELECT @@max_allowed_packet LIMIT 1", {}, [&](const sql::row& row) {
      max_allowed_packet_ = static_cast<std::size_t>(row.integer(0));
      return false;
    });
  }
  return max_allowed_packet_;
}

}  // namespace trestle::mysql
