#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include "backends/mysql/idle_timeout.hpp"
#include "backends/mysql/pipeline.hpp"
#include "backends/mysql/protocol.hpp"
#include "backends/mysql/settings.hpp"
#include "runtime/timer.hpp"
#include "sql/server/connection.hpp"

namespace trestle::mysql {

/// Initializes the client library once. Thread-safe.
void initialize_client_library();

/// An open connection with trestle's session settings, for one thread at a time.
class connection final : public sql::server_connection {
 public:
  /// Makes one attempt. Throws `error`, with `errc::unavailable` if another might succeed.
  connection(const ports::call_context& context, const settings& server, timer_queue& timers);

  [[nodiscard]] int get_socket() const noexcept override;
  [[nodiscard]] bool check_alive() noexcept override;
  [[nodiscard]] sql::server_transaction& begin_transaction(sql::transaction_mode mode) override;

  [[nodiscard]] st_mysql* get_handle() const noexcept { return handle_.get(); }
  [[nodiscard]] server_kind get_server_kind() const noexcept { return server_kind_; }
  [[nodiscard]] std::size_t get_max_allowed_packet() const noexcept { return max_allowed_packet_; }
  [[nodiscard]] idle_timeout& get_idle_timeout() noexcept { return idle_timeout_; }

  /// Executes one statement and waits for its response.
  sql::effect execute(std::string_view statement, row_visitor visit = ignore_rows) const;

  /// Whether the server has sent data or closed the connection.
  [[nodiscard]] bool has_input() const noexcept;

 private:
  struct handle_closer {
    void operator()(st_mysql* handle) const noexcept;
  };

  void configure_session(const settings& server);

  std::unique_ptr<st_mysql, handle_closer> handle_;
  server_kind server_kind_ = server_kind::mysql;
  std::size_t max_allowed_packet_ = 0;
  idle_timeout idle_timeout_;
  time_point last_use_time_ = steady_clock::now();
  std::optional<pipeline> transaction_;
};

}  // namespace trestle::mysql
