#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "sql/commit_actions.hpp"

namespace trestle::mysql {

enum class server_kind : std::uint8_t { mariadb, mysql };

/// The base of every session on a MySQL or MariaDB server. `query` must not change data: a
/// transaction that only queried is repeated if the response to its commit is lost.
class session : public sql::collecting_session {
 public:
  [[nodiscard]] virtual server_kind get_server_kind() const noexcept = 0;

  /// Like `query`, as the last step of a write. The commit may be sent with it, so `visit` must not
  /// throw.
  virtual void query_last(std::string_view statement,
                          detail::function_ref<bool(const sql::row&)> visit) {
    query(statement, {}, visit);
  }

  /// Executes `statement`, which returns one integer, with each of `last_values` after `values`.
  /// Returns false, having done nothing, if the connection has no bulk execution for them.
  [[nodiscard]] virtual bool run_in_bulk(std::string_view /*statement*/, sql::parameters /*values*/,
                                         std::span<const std::string_view> /*last_values*/,
                                         std::span<std::int64_t> /*results*/) {
    return false;
  }

 protected:
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the base has the same name.
  ~session() = default;
};

/// `base` must belong to this backend.
[[nodiscard]] inline session& as_mysql_session(sql::session& base) {
  return dynamic_cast<session&>(base);
}

}  // namespace trestle::mysql
