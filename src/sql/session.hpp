#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <variant>

#include "ports/call_context.hpp"
#include "trestle/detail/function_ref.hpp"

namespace trestle::sql {

/// The value of one `?`: NULL, an integer, or bytes that are never interpreted or collated.
using parameter = std::variant<std::monostate, std::int64_t, std::string_view>;
using parameters = std::span<const parameter>;

/// Throws `errc::invalid_argument` unless `values` has `placeholder_count` elements.
void require_parameter_count(std::size_t placeholder_count, parameters values);

/// One result row. Its views are valid until the callback returns.
class row {
 public:
  [[nodiscard]] virtual bool is_null(int column) const = 0;
  [[nodiscard]] virtual std::int64_t integer(int column) const = 0;
  [[nodiscard]] virtual std::string_view bytes(int column) const = 0;

 protected:
  ~row() = default;
};

struct effect {
  /// Rows inserted, deleted, or matched by an update.
  std::int64_t rows = 0;
  /// The generated id, for a statement that inserts one row.
  std::int64_t insert_id = 0;
};

/// One connection inside one transaction, for one thread. Failures throw `error`.
/// A statement may be prepared once per distinct text, so keep values in parameters.
class session {
 public:
  virtual effect execute(std::string_view statement, parameters values = {}) = 0;

  /// Like `execute`, but may be sent with the next statement or the commit, saving a round trip.
  virtual void defer(std::string_view statement, parameters values = {}) = 0;

  /// Calls `visit` for each row until it returns false. `visit` must not use the session.
  virtual void query(std::string_view statement, parameters values,
                     detail::function_ref<bool(const row&)> visit) = 0;

  /// Runs `action` once the transaction has committed, and never if it does not.
  virtual void after_commit(std::function<void()> action) = 0;

 protected:
  ~session() = default;
};

enum class transaction_end : std::uint8_t { commit, rollback };

/// Provides sessions, and begins and ends their transactions. `context` bounds every wait of a
/// call, including those of the statements that `body` runs; if it is already cancelled, the call
/// throws `errc::unavailable` without running `body`. Thread-safe.
class database {
 public:
  using work = detail::function_ref<void(session&)>;
  using transaction_body = detail::function_ref<transaction_end(session&)>;

  virtual ~database() = default;

  /// Runs `body`, whose statements all see one snapshot. It may run again after a lost connection.
  virtual void read(const ports::call_context& context, work body) = 0;

  /// Like `read`, without a transaction: each statement sees the latest commit.
  virtual void read_latest(const ports::call_context& context, work body) = 0;

  /// Runs `body` in a transaction, READ COMMITTED on a server, and returns its result. Commits
  /// durably unless `body` requests a rollback or throws. `body` may run again after a deadlock or
  /// a lost connection, and on another thread while the caller waits. Throws `outcome_unknown` if
  /// the response to the commit is lost.
  virtual transaction_end run_transaction(const ports::call_context& context,
                                          transaction_body body) = 0;

  /// `run_transaction` for a `body` that always commits.
  void write(const ports::call_context& context, work body) {
    run_transaction(context, [&](session& writer) {
      body(writer);
      return transaction_end::commit;
    });
  }

  /// Like `write` for one statement, in one round trip.
  virtual effect write_one(const ports::call_context& context, std::string_view statement,
                           parameters values) {
    effect result;
    write(context, [&](session& writer) { result = writer.execute(statement, values); });
    return result;
  }

  /// Like `write`, for idempotent and independent statements. A server commits each one at once, so
  /// that an unresponsive connection holds no locks. If a pooled connection has not finished in a
  /// third of the time to the deadline, `body` runs again on a new connection. A lost response
  /// throws `errc::unavailable`.
  virtual void write_autocommit(const ports::call_context& context, work body) {
    write(context, body);
  }

  /// Like `write`, for an idempotent `body` that takes locks which belong to its connection. A
  /// server commits each statement at once, and the connection is closed if `body` throws.
  virtual void write_with_session_locks(const ports::call_context& context, work body) {
    write(context, body);
  }
};

}  // namespace trestle::sql
