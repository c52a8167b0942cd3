#include "backends/mysql/jobs/external_push.hpp"

#include <fmt/format.h>

#include <string_view>

#include "backends/mysql/dialect.hpp"
#include "backends/mysql/jobs/insert.hpp"
#include "backends/mysql/session.hpp"
#include "sql/savepoint.hpp"

namespace trestle::mysql {
namespace {

struct connection_target {
  /// Equal for two connections only if they use the same schema of the same server process.
  std::string identity = {};
  std::int64_t time = 0;
};

// Containers of one image can share the host name, port, data directory and server UUID. The end of
// UUID() holds the network address and a random number that the process draws at its start.
connection_target read_connection_target(sql::session& reader) {
  constexpr int identity_column_count = 5;
  const std::string select = fmt::format(
      "SELECT CAST(DATABASE() AS BINARY), CAST(@@hostname AS BINARY), @@port, "
      "CAST(@@datadir AS BINARY), CAST(RIGHT(UUID(), 17) AS BINARY), {} LIMIT 1",
      get_dialect().current_time);
  connection_target target;
  reader.query(select, {}, [&](const sql::row& result) {
    for (int column = 0; column < identity_column_count; ++column) {
      if (!result.is_null(column)) target.identity += result.bytes(column);
      target.identity += '\0';
    }
    target.time = result.integer(identity_column_count);
    return true;
  });
  return target;
}

/// Turns MariaDB's `innodb_snapshot_isolation` off for each statement. With it on, locking a row
/// that changed after the transaction's snapshot, such as a key row, rolls back the transaction.
class latest_version_session final : public session {
 public:
  explicit latest_version_session(session& inner) : inner_{inner} {}

  [[nodiscard]] server_kind get_server_kind() const noexcept override {
    return inner_.get_server_kind();
  }
  sql::effect execute(std::string_view statement, sql::parameters values) override {
    return inner_.execute(add_override(statement), values);
  }
  void defer(std::string_view statement, sql::parameters values) override {
    inner_.defer(add_override(statement), values);
  }
  void query(std::string_view statement, sql::parameters values,
             detail::function_ref<bool(const sql::row&)> visit) override {
    inner_.query(add_override(statement), values, visit);
  }

 private:
  static std::string add_override(std::string_view statement) {
    return fmt::format("SET STATEMENT innodb_snapshot_isolation = OFF FOR {}", statement);
  }

  session& inner_;
};

}  // namespace

std::optional<std::vector<push_result>> external_pusher::push(
    const ports::call_context& context, sql::session& external, sql::migrator& tables,
    const sql::jobs::push_request& request) {
  auto* const connection = dynamic_cast<session*>(&external);
  if (connection == nullptr) return std::nullopt;
  // For each push, because the application may change its schema or reconnect at any time.
  connection_target target = read_connection_target(external);
  const server_description own = describe_own_server(context, target.identity);
  // The server draws a new random number whenever its clock steps back.
  if (target.identity != own.identity) target = read_connection_target(external);
  if (target.identity != own.identity) return std::nullopt;

  // On trestle's own connection: DDL would commit the application's transaction.
  tables.migrate(context, driver_.get_database());
  latest_version_session overriding{*connection};
  sql::session& writer = own.has_snapshot_isolation ? overriding : external;
  job_inserter inserter{driver_, statements_, request, target.time};
  const auto insert_jobs = [&] { return inserter.insert(writer, false); };
  return inserter.is_one_statement() ? insert_jobs() : sql::run_in_savepoint(external, insert_jobs);
}

external_pusher::server_description external_pusher::describe_own_server(
    const ports::call_context& context, const std::string& expected_identity) {
  {
    const std::scoped_lock lock{mutex_};
    if (own_server_.identity == expected_identity) return own_server_;
  }
  server_description description;
  // In a transaction, which a proxy that splits reads from writes sends to the primary server.
  driver_.get_database().run_transaction(context, [&](sql::session& reader) {
    description = {.identity = read_connection_target(reader).identity};
    reader.query(
        "SHOW VARIABLES LIKE 'innodb_snapshot_isolation'", {},
        [&](const sql::row& /*result*/) { return description.has_snapshot_isolation = true; });
    return sql::transaction_end::rollback;
  });
  const std::scoped_lock lock{mutex_};
  return own_server_ = description;
}

}  // namespace trestle::mysql
