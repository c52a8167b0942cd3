#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

struct st_mysql;
struct st_mysql_stmt;

namespace trestle::mysql {

/// A prepared statement that MariaDB executes for many values in one round trip, with nothing to
/// parse. It has one `?`, and each execution returns one integer. Failures throw
/// `sql::server_error`.
class bulk_statement {
 public:
  /// Whether the server, and any proxy before it, supports bulk execution.
  [[nodiscard]] static bool is_supported(st_mysql* handle);

  bulk_statement(st_mysql* handle, std::string_view text);

  /// Executes it once for each of `values`, as bytes.
  void execute(std::span<const std::string_view> values, std::span<std::int64_t> results);

 private:
  struct statement_closer {
    void operator()(st_mysql_stmt* statement) const noexcept;
  };

  void require_success(bool succeeded) const;

  std::unique_ptr<st_mysql_stmt, statement_closer> statement_;
};

}  // namespace trestle::mysql
