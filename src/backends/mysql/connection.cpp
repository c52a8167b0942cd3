#include "backends/mysql/connection.hpp"

#include <fcntl.h>
#include <mysql.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <new>
#include <string>
#include <utility>

#include "backends/mysql/errors.hpp"
#include "backends/mysql/tls.hpp"
#include "core/fail.hpp"
#include "sql/cancellation.hpp"
#include "sql/server/socket_deadline.hpp"

namespace trestle::mysql {
namespace {

using namespace std::chrono_literals;

/// The client library counts whole seconds, and zero disables a timeout.
unsigned to_timeout_seconds(std::chrono::nanoseconds timeout) {
  return static_cast<unsigned>(
      std::max(std::chrono::ceil<std::chrono::seconds>(timeout), 1s).count());
}

const char* to_optional_string(const std::string& text) {
  return text.empty() ? nullptr : text.c_str();
}

void set_options(const ports::call_context& context, MYSQL* handle, const settings& server) {
  const auto set_option = [&](mysql_option option, const auto value) {
    if (mysql_options(handle, option, &value) != 0) throw std::bad_alloc{};
  };
  // Otherwise "localhost" would mean a default socket, whatever the port.
  set_option(MYSQL_OPT_PROTOCOL,
             server.socket.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET);
  set_option(MYSQL_OPT_CONNECT_TIMEOUT,
             to_timeout_seconds(context.with_timeout(server.timeouts.connect_timeout).deadline -
                                steady_clock::now()));
  set_option(MYSQL_OPT_READ_TIMEOUT, to_timeout_seconds(server.timeouts.timeout));
  set_option(MYSQL_OPT_WRITE_TIMEOUT, to_timeout_seconds(server.timeouts.timeout));
  set_option(MYSQL_OPT_LOCAL_INFILE, 0U);
  // The size of the stack on which the library resolves the host and runs the handshake.
  set_option(MYSQL_OPT_NONBLOCK, std::size_t{512} << 10);
  mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
}

/// Waits for the MYSQL_WAIT_ flags in `awaited_events`, and returns those that occurred.
int wait_for_events(MYSQL* handle, int awaited_events) {
  pollfd descriptor{.fd = mysql_get_socket(handle), .events = 0, .revents = 0};
  if ((awaited_events & MYSQL_WAIT_READ) != 0) descriptor.events |= POLLIN;
  if ((awaited_events & MYSQL_WAIT_WRITE) != 0) descriptor.events |= POLLOUT;
  const int timeout = (awaited_events & MYSQL_WAIT_TIMEOUT) != 0
                          ? static_cast<int>(mysql_get_timeout_value_ms(handle))
                          : -1;
  int ready_count = 0;
  do {
    ready_count = poll(&descriptor, 1, timeout);
  } while (ready_count < 0 && errno == EINTR);
  return ready_count > 0 ? awaited_events & (MYSQL_WAIT_READ | MYSQL_WAIT_WRITE)
                         : MYSQL_WAIT_TIMEOUT;
}

/// Only the non-blocking API exposes the socket while it connects, which cancellation needs.
void connect_to_server(const ports::call_context& context, MYSQL* handle, const settings& server,
                       timer_queue& timers) {
  tls_verifier verifier{handle, server};  // NOLINT(misc-const-correctness): its callback writes it.
  MYSQL* connected = nullptr;
  int awaited_events = mysql_real_connect_start(
      &connected, handle, to_optional_string(server.host), to_optional_string(server.user),
      server.password.c_str(), server.schema.c_str(), server.port,
      to_optional_string(server.socket), CLIENT_FOUND_ROWS | CLIENT_MULTI_STATEMENTS);
  while (awaited_events != 0) {
    // The socket changes with each address of the host.
    const sql::socket_deadline deadline{timers, mysql_get_socket(handle), context, 0ms};
    awaited_events =
        mysql_real_connect_cont(&connected, handle, wait_for_events(handle, awaited_events));
  }
  if (connected != nullptr) return verifier.require_encryption();
  const auto failure = get_last_error(handle, "cannot connect to " + server.format_address());
  if (!context.is_cancelled()) verifier.throw_if_rejected(failure);
  throw sql::server_error{failure};
}

}  // namespace

void initialize_client_library() {
  static const bool is_initialized = mysql_library_init(0, nullptr, nullptr) == 0;
  if (!is_initialized) fail(errc::unsupported, "MariaDB Connector/C could not be initialized");
}

connection::connection(const ports::call_context& context, const settings& server,
                       timer_queue& timers) try {
  initialize_client_library();
  handle_.reset(mysql_init(nullptr));
  if (!handle_) throw std::bad_alloc{};
  set_options(context, get_handle(), server);
  connect_to_server(context, get_handle(), server, timers);
  // A child process that inherited the socket would keep this connection's locks.
  fcntl(get_socket(), F_SETFD, FD_CLOEXEC);
  server_kind_ = detect_server_kind(get_handle());
  idle_timeout_ = {server_kind_, server.timeouts.timeout};
  const sql::socket_deadline deadline{timers, get_socket(), context, 0ms};
  configure_session(server);
  last_use_time_ = steady_clock::now();
} catch (const sql::server_error& failure) {
  if (context.is_cancelled() && failure.code() == errc::unavailable) {
    fail(errc::unavailable, "cannot connect to {}: {}", server.format_address(),
         sql::describe_cancellation(context));
  }
}

void connection::configure_session(const settings& server) {
  // In the binary character set, literals need no introducer, which is slow to parse. Lock waits
  // time out before the client does, so that their outcome is known.
  send_statements(
      get_handle(),
      fmt::format("SET NAMES utf8mb4;"
                  "SET character_set_client = binary, character_set_connection = binary;"
                  "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION',"
                  " autocommit = 1, completion_type = 0, sql_safe_updates = 0,"
                  " sql_select_limit = 18446744073709551615, time_zone = '+00:00',"
                  " innodb_lock_wait_timeout = {0}, lock_wait_timeout = {0}, {1};"
                  "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;"
                  "SELECT @@max_allowed_packet",
                  to_timeout_seconds(server.timeouts.timeout) / 2,
                  idle_timeout_.format_initial_settings()));
  do {
    receive_response(get_handle(), [&](const sql::row& row) {
      max_allowed_packet_ = static_cast<std::size_t>(row.integer(0));
      return false;
    });
  } while (mysql_more_results(get_handle()) != 0);
}

int connection::get_socket() const noexcept { return mysql_get_socket(get_handle()); }

bool connection::check_alive() noexcept {
  // A router may have dropped a connection that was idle for longer, without a reset.
  constexpr auto ping_threshold = 30s;
  const time_point now = steady_clock::now();
  const auto idle_time = now - std::exchange(last_use_time_, now);
  return !has_input() && idle_timeout_.record_idle_time(idle_time) &&
         (idle_time < ping_threshold || mysql_ping(get_handle()) == 0);
}

sql::server_transaction& connection::begin_transaction(sql::transaction_mode mode) {
  return transaction_.emplace(*this, mode);
}

sql::effect connection::execute(std::string_view statement, row_visitor visit) const {
  send_statements(get_handle(), statement);
  return receive_response(get_handle(), visit);
}

bool connection::has_input() const noexcept {
  pollfd descriptor{.fd = get_socket(), .events = POLLIN, .revents = 0};
  return descriptor.fd < 0 || poll(&descriptor, 1, 0) > 0;
}

void connection::handle_closer::operator()(st_mysql* handle) const noexcept { mysql_close(handle); }

}  // namespace trestle::mysql
