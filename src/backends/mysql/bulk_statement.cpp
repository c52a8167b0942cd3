#include "backends/mysql/bulk_statement.hpp"

#include <mysql.h>

#include <new>
#include <vector>

#include "backends/mysql/errors.hpp"

namespace trestle::mysql {

bool bulk_statement::is_supported(st_mysql* handle) {
  unsigned long capabilities = 0;
  mariadb_get_infov(handle, MARIADB_CONNECTION_EXTENDED_SERVER_CAPABILITIES, &capabilities);
  return (capabilities & (MARIADB_CLIENT_STMT_BULK_OPERATIONS >> 32)) != 0;
}

bulk_statement::bulk_statement(st_mysql* handle, std::string_view text)
    : statement_{mysql_stmt_init(handle)} {
  if (!statement_) throw std::bad_alloc{};
  require_success(mysql_stmt_prepare(statement_.get(), text.data(), text.size()) == 0);
}

void bulk_statement::execute(std::span<const std::string_view> values,
                             std::span<std::int64_t> results) {
  std::vector<const char*> starts;
  std::vector<unsigned long> sizes;
  for (const std::string_view value : values) {
    starts.push_back(value.empty() ? "" : value.data());
    sizes.push_back(value.size());
  }
  const auto count = static_cast<unsigned>(values.size());
  MYSQL_BIND parameter{};
  parameter.buffer_type = MYSQL_TYPE_BLOB;
  parameter.buffer = static_cast<void*>(starts.data());
  parameter.length = sizes.data();
  std::int64_t column_value = 0;
  MYSQL_BIND column{};
  column.buffer_type = MYSQL_TYPE_LONGLONG;
  column.buffer = &column_value;

  MYSQL_STMT* const statement = statement_.get();
  require_success(mysql_stmt_attr_set(statement, STMT_ATTR_ARRAY_SIZE, &count) == 0 &&
                  mysql_stmt_bind_param(statement, &parameter) == 0 &&
                  mysql_stmt_execute(statement) == 0 &&
                  mysql_stmt_bind_result(statement, &column) == 0);
  for (std::int64_t& result : results) {
    require_success(mysql_stmt_fetch(statement) == 0);
    result = column_value;
  }
  require_success(mysql_stmt_fetch(statement) == MYSQL_NO_DATA);
}

void bulk_statement::require_success(bool succeeded) const {
  if (succeeded) return;
  throw make_server_error(mysql_stmt_errno(statement_.get()), mysql_stmt_error(statement_.get()),
                          "a SQL statement failed");
}

void bulk_statement::statement_closer::operator()(st_mysql_stmt* statement) const noexcept {
  mysql_stmt_close(statement);
}

}  // namespace trestle::mysql
