#include "backends/mysql/errors.hpp"

#include <errmsg.h>
#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>

namespace trestle::mysql {
namespace {

// MySQL's codes that Connector/C does not name.
constexpr unsigned disconnected_for_inactivity = 4031;
constexpr unsigned insecure_transport = 3159;
constexpr unsigned account_locked = 3118;
constexpr unsigned conflict_at_commit = 3101;
constexpr unsigned offline_mode = 3032;
constexpr unsigned session_killed = 3169;
constexpr unsigned too_many_failed_logins = 3955;

using sql::failure_scope;

struct error_classification {
  errc code;
  failure_scope scope;
};

error_classification classify_error(unsigned native_code) {
  switch (native_code) {
    case ER_LOCK_DEADLOCK:
    case ER_CHECKREAD:
    case ER_TABLE_DEF_CHANGED:
    case conflict_at_commit: return {errc::contention, failure_scope::transaction};
    case ER_LOCK_WAIT_TIMEOUT: return {errc::contention, failure_scope::statement};
    case ER_STATEMENT_TIMEOUT:
    case execution_time_exceeded: return {errc::unavailable, failure_scope::statement};
    case ER_NO_SUCH_TABLE: return {errc::no_such_table, failure_scope::statement};
    case ER_BAD_DB_ERROR:
    case ER_DATA_TOO_LONG: return {errc::invalid_argument, failure_scope::statement};
    case ER_NET_PACKET_TOO_LARGE: return {errc::invalid_argument, failure_scope::connection};
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
    case ER_KILL_DENIED_ERROR:
    case ER_HOST_NOT_PRIVILEGED:
    case ER_HOST_IS_BLOCKED:
    case ER_USER_IS_BLOCKED:
    case too_many_failed_logins:
    case ER_MUST_CHANGE_PASSWORD:
    case ER_MUST_CHANGE_PASSWORD_LOGIN:
    case ER_ACCOUNT_HAS_BEEN_LOCKED:
    case account_locked:
    case insecure_transport: return {errc::access_denied, failure_scope::statement};
    case ER_NOT_SUPPORTED_AUTH_MODE:
    case CR_AUTH_PLUGIN_CANNOT_LOAD: return {errc::unsupported, failure_scope::connection};
    // A read-only server has usually been demoted, and a new connection may reach the new primary.
    case ER_OPTION_PREVENTS_STATEMENT:
    case ER_READ_ONLY_MODE:
    case ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION:
    case ER_OPEN_AS_READONLY:
    case ER_INNODB_READ_ONLY:
    case offline_mode:
    case ER_UNKNOWN_COM_ERROR:  // A Galera node that is not ready.
    case ER_QUERY_INTERRUPTED:  // Also how MySQL reports that the connection is being ended.
    case ER_CON_COUNT_ERROR:
    case ER_CANT_CREATE_THREAD:
    case ER_TOO_MANY_CONCURRENT_TRXS:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED:
    case disconnected_for_inactivity: return {errc::unavailable, failure_scope::connection};
    // These can replace the response to a statement that has succeeded.
    case ER_SERVER_SHUTDOWN:
    case ER_CONNECTION_KILLED:
    case session_killed:
    case ER_ABORTING_CONNECTION:
    case ER_NEW_ABORTING_CONNECTION:
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case ER_NET_ERROR_ON_WRITE:
    case ER_NET_WRITE_INTERRUPTED:
    case ER_NET_PACKETS_OUT_OF_ORDER: return {errc::unavailable, failure_scope::response};
    default:
      const bool is_client_error = (native_code >= CR_MIN_ERROR && native_code <= CR_MAX_ERROR) ||
                                   (native_code >= CER_MIN_ERROR && native_code <= CER_MAX_ERROR);
      return is_client_error ? error_classification{errc::unavailable, failure_scope::response}
                             : error_classification{errc::storage, failure_scope::statement};
  }
}

}  // namespace

sql::server_error get_last_error(st_mysql* handle, std::string_view description) {
  return make_server_error(mysql_errno(handle), mysql_error(handle), description);
}

sql::server_error make_server_error(unsigned native_code, std::string_view message,
                                    std::string_view description) {
  // These messages quote the statement or a key, which hold the user's data.
  if (native_code == ER_PARSE_ERROR) message = "syntax error";
  if (native_code == ER_DUP_ENTRY) message = "duplicate key";
  const auto [code, scope] = classify_error(native_code);
  return {code, fmt::format("{}: error {}, {:?}", description, native_code, message), native_code,
          scope};
}

}  // namespace trestle::mysql
