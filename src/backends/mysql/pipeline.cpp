#include "backends/mysql/pipeline.hpp"

#include <errmsg.h>
#include <mysqld_error.h>

#include <exception>
#include <tuple>
#include <utility>

#include "backends/mysql/bulk_statement.hpp"
#include "backends/mysql/connection.hpp"
#include "backends/mysql/statement.hpp"

namespace trestle::mysql {
namespace {

/// Whether a statement that commits may have done so, although its response is `failure`.
bool may_follow_commit(const sql::server_error& failure) {
  return failure.get_native_code() == ER_ERROR_DURING_COMMIT ||
         failure.get_native_code() == ER_QUERY_INTERRUPTED;
}

}  // namespace

pipeline::pipeline(connection& target, sql::transaction_mode mode)
    : connection_{target}, is_in_transaction_{mode != sql::transaction_mode::autocommit} {
  if (mode == sql::transaction_mode::read_write) buffer_statement("BEGIN");
  if (mode == sql::transaction_mode::snapshot) {
    buffer_statement("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    buffer_statement("START TRANSACTION READ ONLY");
  }
}

server_kind pipeline::get_server_kind() const noexcept { return connection_.get_server_kind(); }

sql::effect pipeline::execute(std::string_view statement, sql::parameters values) {
  buffer_statement(statement, values);
  const sql::effect result = flush_buffer(packet_end::awaited);
  may_have_written_ = true;
  return result;
}

void pipeline::defer(std::string_view statement, sql::parameters values) {
  buffer_statement(statement, values);
  may_have_written_ = true;
}

void pipeline::query(std::string_view statement, sql::parameters values, row_visitor visit) {
  buffer_statement(statement, values);
  flush_buffer(packet_end::awaited, visit);
}

void pipeline::query_last(std::string_view statement, row_visitor visit) {
  may_have_written_ = true;
  // If the commit needed a packet of its own, the rows would not be visited.
  if (!is_in_transaction_ || !fits_packet(buffer_.size() + statement.size() + sizeof ";;COMMIT",
                                          connection_.get_max_allowed_packet())) {
    return query(statement, {}, visit);
  }
  buffer_statement(statement);
  buffer_statement("COMMIT");
  flush_buffer(packet_end::commit, visit);
  is_in_transaction_ = false;
}

bool pipeline::run_in_bulk(std::string_view statement, sql::parameters values,
                           std::span<const std::string_view> last_values,
                           std::span<std::int64_t> results) {
  throw_if_failed();
  constexpr std::size_t value_overhead = 10;
  std::size_t size = 0;
  for (const std::string_view value : last_values) size += value.size() + value_overhead;
  if (!is_in_transaction_ || !bulk_statement::is_supported(connection_.get_handle()) ||
      !fits_packet(size, connection_.get_max_allowed_packet())) {
    return false;
  }
  if (buffered_count_ > 0) flush_buffer(packet_end::deferred);
  const std::size_t last_placeholder = statement.rfind('?');
  std::string text;
  append_statement(text, statement.substr(0, last_placeholder), values, quoting::escaped);
  text += statement.substr(last_placeholder);
  try {
    may_have_written_ = true;
    bulk_statement{connection_.get_handle(), text}.execute(last_values, results);
    return true;
  } catch (const sql::server_error& failure) {
    if (failure.get_native_code() == ER_MAX_PREPARED_STMT_COUNT_REACHED) return false;
    fatal_error_ = failure;
    throw;
  }
}

void pipeline::commit() {
  throw_if_failed();
  if (is_in_transaction_) buffer_statement("COMMIT");
  if (buffered_count_ > 0) flush_buffer(packet_end::commit);
  is_in_transaction_ = false;
}

void pipeline::roll_back() {
  throw_if_failed();
  std::ignore = take_commit_actions();
  buffered_count_ = 0;
  is_in_transaction_ = false;
  if (!has_sent_) return;
  buffer_statement("ROLLBACK");
  flush_buffer(packet_end::deferred);
}

sql::effect pipeline::commit_statement(std::string_view statement, sql::parameters values) {
  defer(statement, values);
  return flush_buffer(packet_end::commit);
}

bool pipeline::abort() noexcept try {
  if (fatal_error_ && fatal_error_->get_scope() >= sql::failure_scope::connection) return false;
  if (is_in_transaction_ && has_sent_) connection_.execute("ROLLBACK");
  return true;
} catch (const std::exception&) {
  return false;
}

void pipeline::throw_if_failed() const {
  if (fatal_error_) throw sql::server_error{*fatal_error_};
}

void pipeline::buffer_statement(std::string_view statement, sql::parameters values) {
  throw_if_failed();
  std::string text;
  append_statement(text, statement, values, quoting::escaped);
  require_fits_packet(text.size(), connection_.get_max_allowed_packet());
  if (buffered_count_ > 0 &&
      !fits_packet(buffer_.size() + 1 + text.size(), connection_.get_max_allowed_packet())) {
    flush_buffer(packet_end::deferred);
  }
  if (buffered_count_++ == 0) {
    buffer_ = std::move(text);
  } else {
    buffer_.append(1, ';').append(text);
  }
}

sql::effect pipeline::flush_buffer(packet_end end, row_visitor visit) {
  const bool commits = end == packet_end::commit;
  std::size_t pending_count = std::exchange(buffered_count_, 0);
  const std::string setting =
      connection_.get_idle_timeout().prepare_packet(is_in_transaction_ && !commits);
  if (!setting.empty()) {
    buffer_.insert(0, setting);
    ++pending_count;
  }
  st_mysql* const handle = connection_.get_handle();
  try {
    // A commit that is not sent has a known outcome.
    if (std::exchange(has_sent_, true) && commits && connection_.has_input()) {
      throw sql::server_error{errc::unavailable, "the server closed the connection",
                              CR_SERVER_GONE_ERROR, sql::failure_scope::connection};
    }
    send_statements(handle, buffer_);
    for (; pending_count > 1; --pending_count) {
      receive_response(handle, pending_count == 2 && commits ? visit : row_visitor{ignore_rows});
    }
    return receive_response(handle, visit);
  } catch (const sql::server_error& failure) {
    // The server executes nothing after a statement that fails.
    const bool is_last = pending_count == 1;
    if (failure.get_scope() != sql::failure_scope::statement || !is_last ||
        end != packet_end::awaited) {
      fatal_error_ = failure;
    }
    may_have_committed_ = commits && may_have_written_ &&
                          (failure.get_scope() == sql::failure_scope::response ||
                           (is_last && may_follow_commit(failure)));
    throw;
  }
}

}  // namespace trestle::mysql
