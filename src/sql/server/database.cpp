#include "sql/server/database.hpp"

#include <tuple>
#include <utility>

#include "core/fail.hpp"
#include "core/transient.hpp"
#include "sql/cancellation.hpp"

namespace trestle::sql {
namespace {

[[noreturn]] void fail_without_response(const ports::call_context& context) {
  fail(errc::unavailable, "{} before the server responded", describe_cancellation(context));
}

}  // namespace

server_database::server_database(std::shared_ptr<runtime> owner, std::size_t pool_size,
                                 const server_timeouts& timeouts)
    : runtime_{std::move(owner)}, timeouts_{timeouts}, pool_{pool_size, timeouts.timeout} {}

void server_database::read(const ports::call_context& context, work body) {
  const auto run_body = [&](server_transaction& transaction) { body(transaction.get_session()); };
  run_with_retry(context, {transaction_mode::snapshot, run_body});
}

void server_database::read_latest(const ports::call_context& context, work body) {
  const auto run_body = [&](server_transaction& transaction) { body(transaction.get_session()); };
  run_with_retry(context, {transaction_mode::autocommit, run_body});
}

transaction_end server_database::run_transaction(const ports::call_context& context,
                                                 transaction_body body) {
  auto end = transaction_end::commit;
  const auto run_body = [&](server_transaction& transaction) {
    end = body(transaction.get_session());
    if (end == transaction_end::rollback) transaction.roll_back();
  };
  run_with_retry(context, {transaction_mode::read_write, run_body});
  return end;
}

effect server_database::write_one(const ports::call_context& context, std::string_view statement,
                                  parameters values) {
  effect result;
  const auto run_statement = [&](server_transaction& transaction) {
    result = transaction.commit_statement(statement, values);
  };
  run_with_retry(context, {transaction_mode::autocommit, run_statement});
  return result;
}

void server_database::write_with_session_locks(const ports::call_context& context, work body) {
  const auto run_body = [&](server_transaction& transaction) { body(transaction.get_session()); };
  run_with_retry(
      context,
      {.mode = transaction_mode::autocommit, .body = run_body, .holds_session_locks = true});
}

void server_database::write_autocommit(const ports::call_context& context, work body) {
  check_call(context);
  const auto bounded = context.with_timeout(timeouts_.timeout);
  const auto timeout = bounded.deadline - steady_clock::now();
  const auto first_attempt = bounded.with_timeout(timeout / 3);
  std::optional<connection_pool::pooled_connection> pooled;
  std::optional<commit_actions> actions;
  try {
    pooled.emplace(pool_, bounded.with_timeout(timeout / 10));
    if (pooled->connection) actions = attempt_autocommit(first_attempt, pooled->connection, body);
  } catch (const error& failure) {
    if (!is_transient(failure)) throw;
    context.record_retry();
  }
  if (!actions) {
    // A network fault may have stalled every pooled connection, so this one may exceed the pool.
    connection_slot unpooled;
    actions = attempt_autocommit(bounded, pooled ? pooled->connection : unpooled, body);
  }
  pooled.reset();
  run_commit_actions(*actions);
}

void server_database::run_once(const ports::call_context& context, work body) {
  check_call(context);
  commit_actions actions;
  {
    connection_pool::pooled_connection pooled{pool_, context};
    actions = attempt_autocommit(context, pooled.connection, body);
  }
  run_commit_actions(actions);
}

void server_database::check_call(const ports::call_context& context) const {
  origin_.check_process();
  throw_if_cancelled(context);
}

void server_database::prepare_connection(const ports::call_context& context, connection_slot& slot,
                                         std::optional<socket_deadline>& deadline) {
  if (slot) {
    deadline.emplace(runtime_->get_timers(), slot->get_socket(), context);
    if (slot->check_alive()) return;
    deadline.reset();
    slot.reset();
  }
  slot = connect(context);
  deadline.emplace(runtime_->get_timers(), slot->get_socket(), context);
}

void server_database::run_with_retry(const ports::call_context& context,
                                     const transaction_request& request) {
  check_call(context);
  for (retry_policy policy{timeouts_};; context.record_retry()) {
    const auto result = attempt_transaction(context, request, policy);
    if (result) return run_commit_actions(*result);
    if (!sleep_unless_cancelled(context, result.error().delay)) throw error{result.error().cause};
  }
}

auto server_database::attempt_transaction(const ports::call_context& context,
                                          const transaction_request& request, retry_policy& policy)
    -> std::expected<commit_actions, retryable_failure> {
  connection_pool::pooled_connection pooled{pool_, context};
  std::optional<socket_deadline> deadline;
  try {
    prepare_connection(context, pooled.connection, deadline);
  } catch (const error& failure) {
    const auto delay = policy.record_connect_failure(failure);
    if (!delay) throw;
    return std::unexpected{retryable_failure{failure, *delay}};
  }
  server_transaction& transaction = pooled.connection->begin_transaction(request.mode);
  try {
    request.body(transaction);
    transaction.commit();
    return transaction.get_session().take_commit_actions();
  } catch (...) {
    const std::optional<server_error> failure = transaction.get_fatal_error();
    const bool is_outcome_unknown =
        transaction.may_have_committed() && !request.holds_session_locks;
    if (request.holds_session_locks || !transaction.abort()) pooled.connection.reset();
    if (!failure) throw;
    if (is_outcome_unknown) {
      throw outcome_unknown{
          fmt::format("a write may or may not have been committed: {}",
                      deadline->has_expired() ? describe_cancellation(context) : failure->cause())};
    }
    if (deadline->has_expired()) fail_without_response(context);
    if (failure->get_scope() == failure_scope::statement) throw;
    const auto delay = policy.record_transaction_failure(*failure);
    if (!delay) throw server_error{*failure};
    return std::unexpected{retryable_failure{error{failure->code(), failure->cause()}, *delay}};
  }
}

commit_actions server_database::attempt_autocommit(const ports::call_context& context,
                                                   connection_slot& slot, work body) {
  std::optional<socket_deadline> deadline;
  try {
    prepare_connection(context, slot, deadline);
    server_transaction& transaction = slot->begin_transaction(transaction_mode::autocommit);
    body(transaction.get_session());
    transaction.commit();
    return transaction.get_session().take_commit_actions();
  } catch (...) {
    slot.reset();
    if (deadline && deadline->has_expired()) fail_without_response(context);
    throw;
  }
}

}  // namespace trestle::sql
