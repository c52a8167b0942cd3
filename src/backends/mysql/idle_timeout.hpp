#pragma once

#include <chrono>
#include <string>

#include "backends/mysql/session.hpp"
#include "core/deadline.hpp"

namespace trestle::mysql {

/// Makes the server end a transaction whose client has sent nothing for `transaction_timeout`,
/// which releases its row locks. MariaDB has a variable for that. MySQL has only `wait_timeout`,
/// which also closes idle connections, so it is lowered for transactions that span round trips.
class idle_timeout {
 public:
  idle_timeout() = default;
  idle_timeout(server_kind kind, std::chrono::milliseconds transaction_timeout);

  /// The assignments for a new connection's SET statement.
  [[nodiscard]] std::string format_initial_settings() const;

  /// The statement to send at the start of the next packet, or nothing.
  [[nodiscard]] std::string prepare_packet(bool leaves_transaction_open);

  /// Records that the connection was idle for `idle_time`. Returns false if the server may be about
  /// to close it.
  [[nodiscard]] bool record_idle_time(steady_clock::duration idle_time) noexcept;

 private:
  server_kind kind_ = server_kind::mysql;
  std::chrono::seconds transaction_timeout_{};
  bool is_lowered_ = false;
  /// How often it was lowered since the connection was last idle.
  int change_count_ = 0;
};

}  // namespace trestle::mysql
