#pragma once

#include <chrono>
#include <cstddef>
#include <expected>
#include <memory>
#include <optional>
#include <string_view>

#include "runtime/fork_guard.hpp"
#include "runtime/runtime.hpp"
#include "sql/commit_actions.hpp"
#include "sql/pool.hpp"
#include "sql/server/connection.hpp"
#include "sql/server/retry_policy.hpp"
#include "sql/server/socket_deadline.hpp"
#include "sql/session.hpp"

namespace trestle::sql {

/// A database on a server: a pool of connections that open on demand, transaction retry, and
/// deadlines on sockets. A backend adds `connect`. Create it with `make_process_bound`.
class server_database : public database {
 public:
  void read(const ports::call_context& context, work body) final;
  void read_latest(const ports::call_context& context, work body) final;
  transaction_end run_transaction(const ports::call_context& context, transaction_body body) final;
  effect write_one(const ports::call_context& context, std::string_view statement,
                   parameters values) final;
  void write_autocommit(const ports::call_context& context, work body) final;
  void write_with_session_locks(const ports::call_context& context, work body) final;

  /// Runs `body` in autocommit mode with no retry. Closes the connection if `body` throws.
  void run_once(const ports::call_context& context, work body);

 protected:
  server_database(std::shared_ptr<runtime> owner, std::size_t pool_size,
                  const server_timeouts& timeouts);

  [[nodiscard]] runtime& get_runtime() const noexcept { return *runtime_; }

 private:
  using connection_pool = pool<server_connection>;
  using connection_slot = std::unique_ptr<server_connection>;
  using transaction_function = detail::function_ref<void(server_transaction&)>;

  struct transaction_request {
    transaction_mode mode;
    transaction_function body;
    /// The body is idempotent, and its connection must be closed if it fails.
    bool holds_session_locks = false;
  };
  struct retryable_failure {
    error cause;
    std::chrono::microseconds delay;
  };

  /// Makes one attempt. Throws `error`, with `errc::unavailable` if another might succeed.
  [[nodiscard]] virtual std::unique_ptr<server_connection> connect(
      const ports::call_context& context) = 0;

  /// Throws in a forked child, or if `context` is cancelled.
  void check_call(const ports::call_context& context) const;
  /// Puts a live connection in `slot`, and `deadline` on its socket.
  void prepare_connection(const ports::call_context& context, connection_slot& slot,
                          std::optional<socket_deadline>& deadline);
  void run_with_retry(const ports::call_context& context, const transaction_request& request);
  std::expected<commit_actions, retryable_failure> attempt_transaction(
      const ports::call_context& context, const transaction_request& request, retry_policy& policy);
  /// Resets `slot` if it throws.
  commit_actions attempt_autocommit(const ports::call_context& context, connection_slot& slot,
                                    work body);

  fork_guard origin_;
  std::shared_ptr<runtime> runtime_;
  server_timeouts timeouts_;
  connection_pool pool_;
};

}  // namespace trestle::sql
