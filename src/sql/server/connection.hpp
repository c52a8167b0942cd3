#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "sql/commit_actions.hpp"
#include "sql/server/server_error.hpp"
#include "sql/session.hpp"

// What the backend of a database server implements for `server_database`.
namespace trestle::sql {

enum class transaction_mode : std::uint8_t {
  autocommit,  ///< No transaction is begun.
  snapshot,    ///< Read-only, on one snapshot.
  read_write,  ///< READ COMMITTED.
};

/// One attempt at a transaction. Failures throw `server_error`.
class server_transaction {
 public:
  [[nodiscard]] virtual collecting_session& get_session() noexcept = 0;

  /// Sends the deferred statements, and commits unless the transaction has ended.
  virtual void commit() = 0;
  /// Ends the transaction without its changes and commit actions.
  virtual void roll_back() = 0;
  /// In autocommit mode, executes one statement whose response is that of a commit.
  virtual effect commit_statement(std::string_view statement, parameters values) = 0;
  /// Rolls back after an exception. Returns whether the connection can be reused.
  [[nodiscard]] virtual bool abort() noexcept = 0;

  /// The failure that ended the attempt, even if the body caught it.
  [[nodiscard]] virtual const std::optional<server_error>& get_fatal_error() const noexcept = 0;
  /// Whether changes may have been committed despite the fatal error.
  [[nodiscard]] virtual bool may_have_committed() const noexcept = 0;

 protected:
  ~server_transaction() = default;
};

/// An open connection, for one thread at a time.
class server_connection {
 public:
  virtual ~server_connection() = default;

  /// Negative once the client library has closed it.
  [[nodiscard]] virtual int get_socket() const noexcept = 0;
  /// Whether a connection that was idle is still open. Called before each reuse.
  [[nodiscard]] virtual bool check_alive() noexcept = 0;
  /// Sends nothing yet. The result is valid until the next call.
  [[nodiscard]] virtual server_transaction& begin_transaction(transaction_mode mode) = 0;
};

}  // namespace trestle::sql
