#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "backends/mysql/protocol.hpp"
#include "backends/mysql/session.hpp"
#include "sql/server/connection.hpp"

namespace trestle::mysql {

class connection;

/// One attempt at a transaction. Statements whose responses are not needed are buffered, and sent
/// in one packet with the next statement whose response is.
class pipeline final : public session, public sql::server_transaction {
 public:
  pipeline(connection& target, sql::transaction_mode mode);

  [[nodiscard]] server_kind get_server_kind() const noexcept override;
  sql::effect execute(std::string_view statement, sql::parameters values = {}) override;
  void defer(std::string_view statement, sql::parameters values = {}) override;
  void query(std::string_view statement, sql::parameters values, row_visitor visit) override;
  void query_last(std::string_view statement, row_visitor visit) override;
  [[nodiscard]] bool run_in_bulk(std::string_view statement, sql::parameters values,
                                 std::span<const std::string_view> last_values,
                                 std::span<std::int64_t> results) override;

  [[nodiscard]] sql::collecting_session& get_session() noexcept override { return *this; }
  void commit() override;
  void roll_back() override;
  sql::effect commit_statement(std::string_view statement, sql::parameters values) override;
  [[nodiscard]] bool abort() noexcept override;
  [[nodiscard]] const std::optional<sql::server_error>& get_fatal_error() const noexcept override {
    return fatal_error_;
  }
  [[nodiscard]] bool may_have_committed() const noexcept override { return may_have_committed_; }

 private:
  /// The role of the last statement in a packet.
  enum class packet_end : std::uint8_t { deferred, awaited, commit };

  void throw_if_failed() const;
  void buffer_statement(std::string_view statement, sql::parameters values = {});
  /// `visit` receives the rows of the last statement or, if that commits, of the one before.
  sql::effect flush_buffer(packet_end end, row_visitor visit = ignore_rows);

  connection& connection_;
  std::string buffer_;
  std::size_t buffered_count_ = 0;
  bool is_in_transaction_;
  bool has_sent_ = false;
  bool may_have_written_ = false;
  bool may_have_committed_ = false;
  std::optional<sql::server_error> fatal_error_;
};

}  // namespace trestle::mysql
