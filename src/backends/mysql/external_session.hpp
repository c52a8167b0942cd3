#pragma once

#include <string_view>

#include "backends/mysql/protocol.hpp"
#include "backends/mysql/session.hpp"

namespace trestle::mysql {

/// Runs statements on the application's own connection, one at a time, in whatever transaction is
/// open on it. Changes none of its settings, assumes none, and retries nothing.
/// An update counts the rows that it changes or those that it matches, as the connection has it.
/// It cannot see the commit: the owner of the transaction runs `take_commit_actions()` afterwards.
class external_session final : public session {
 public:
  /// Throws `error` unless `handle` is connected to a server that is new enough.
  explicit external_session(st_mysql* handle);

  [[nodiscard]] server_kind get_server_kind() const noexcept override { return server_kind_; }
  sql::effect execute(std::string_view statement, sql::parameters values = {}) override;
  void defer(std::string_view statement, sql::parameters values = {}) override;
  void query(std::string_view statement, sql::parameters values, row_visitor visit) override;

  /// Whether a statement would now be part of a longer transaction.
  [[nodiscard]] bool in_transaction() const noexcept;

 private:
  sql::effect execute_statement(std::string_view statement, sql::parameters values,
                                row_visitor visit);
  std::size_t get_max_allowed_packet();

  st_mysql* handle_;
  server_kind server_kind_;
  std::size_t max_allowed_packet_ = 0;
};

}  // namespace trestle::mysql
