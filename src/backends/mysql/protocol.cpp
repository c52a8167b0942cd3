#include "backends/mysql/protocol.hpp"

#include <mysql.h>

#include <charconv>
#include <memory>

#include "backends/mysql/errors.hpp"
#include "core/fail.hpp"

namespace trestle::mysql {
namespace {

[[noreturn]] void throw_statement_error(MYSQL* handle) {
  throw get_last_error(handle, "a SQL statement failed");
}

/// Rows as they arrive, without a copy.
class cursor final : public sql::row {
 public:
  explicit cursor(MYSQL* handle) : handle_{handle}, rows_{mysql_use_result(handle)} {
    if (rows_ == nullptr) throw_statement_error(handle_);
  }
  cursor(const cursor&) = delete;
  cursor& operator=(const cursor&) = delete;
  ~cursor() { mysql_free_result(rows_); }

  bool fetch_row() {
    values_ = mysql_fetch_row(rows_);
    if (values_ == nullptr && mysql_errno(handle_) != 0) throw_statement_error(handle_);
    sizes_ = mysql_fetch_lengths(rows_);
    return values_ != nullptr;
  }

  [[nodiscard]] bool is_null(int column) const override { return values_[column] == nullptr; }
  [[nodiscard]] std::int64_t integer(int column) const override {
    const std::string_view text = bytes(column);
    std::int64_t value = 0;
    std::from_chars(text.begin(), text.end(), value);
    return value;
  }
  [[nodiscard]] std::string_view bytes(int column) const override {
    return {values_[column], sizes_[column]};
  }

 private:
  MYSQL* handle_;
  MYSQL_RES* rows_;
  MYSQL_ROW values_ = nullptr;
  const unsigned long* sizes_ = nullptr;
};

}  // namespace

server_kind detect_server_kind(st_mysql* handle) {
  // The first releases with SKIP LOCKED.
  constexpr unsigned long min_mariadb_version = 10'06'00;
  constexpr unsigned long min_mysql_version = 8'00'01;
  const bool is_mariadb = mariadb_connection(handle) != 0;
  if (mysql_get_server_version(handle) < (is_mariadb ? min_mariadb_version : min_mysql_version)) {
    fail(errc::unsupported, "the server is version {}: trestle needs MariaDB 10.6 or MySQL 8.0",
         quote_excerpt(mysql_get_server_info(handle)));
  }
  return is_mariadb ? server_kind::mariadb : server_kind::mysql;
}

void send_statements(st_mysql* handle, std::string_view statements) {
  if (mysql_send_query(handle, statements.data(), statements.size()) == 0) return;
  const auto failure = get_last_error(handle, "a SQL statement could not be sent");
  throw sql::server_error{failure.code(), failure.cause(), failure.get_native_code(),
                          sql::failure_scope::connection};
}

sql::effect receive_response(st_mysql* handle, row_visitor visit) {
  const bool has_failed = mysql_more_results(handle) != 0 ? mysql_next_result(handle) != 0
                                                          : mysql_read_query_result(handle) != 0;
  if (has_failed) throw_statement_error(handle);
  if (mysql_field_count(handle) == 0) {
    return {.rows = static_cast<std::int64_t>(mysql_affected_rows(handle)),
            .insert_id = static_cast<std::int64_t>(mysql_insert_id(handle))};
  }
  cursor rows{handle};
  for (bool is_visiting = true; rows.fetch_row();) is_visiting = is_visiting && visit(rows);
  return {};
}

}  // namespace trestle::mysql
