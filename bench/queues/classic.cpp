// The peer "classic": a queue in the usual statements, as the Java library db-patterns has it.
// It takes its server from SQL_PORT, SQL_USER, SQL_PASSWORD and SQL_DATABASE, on loopback.
#include <mysql.h>
#include <mysqld_error.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "queues/workload.hpp"

namespace {

using bench::require;
using bench::workload;

struct deadlock : std::exception {};

class connection {
 public:
  connection() {
    const auto port = static_cast<unsigned>(std::stoul(get_variable("SQL_PORT")));
    check(mysql_real_connect(handle_.get(), "127.0.0.1", get_variable("SQL_USER"),
                             get_variable("SQL_PASSWORD"), get_variable("SQL_DATABASE"), port,
                             nullptr, CLIENT_MULTI_STATEMENTS) != nullptr);
  }

  /// Runs statements, and returns the first row that any of them gives.
  std::vector<std::string> run(const std::string& statements) const {
    MYSQL* const client = handle_.get();
    std::vector<std::string> first;
    int status = mysql_real_query(client, statements.data(), statements.size());
    for (check(status == 0); status == 0; status = mysql_next_result(client)) {
      MYSQL_RES* const rows = mysql_store_result(client);
      check(mysql_errno(client) == 0);
      if (rows == nullptr) continue;
      if (MYSQL_ROW row = mysql_fetch_row(rows)) first.assign(row, row + mysql_num_fields(rows));
      mysql_free_result(rows);
    }
    check(status < 0);
    return first;
  }

 private:
  static const char* get_variable(const char* name) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing here changes the environment.
    const char* const value = std::getenv(name);
    require(value != nullptr, "the server is named in the environment");
    return value;
  }

  void check(bool succeeded) const {
    if (succeeded) return;
    if (mysql_errno(handle_.get()) == ER_LOCK_DEADLOCK) throw deadlock{};
    throw std::runtime_error{mysql_error(handle_.get())};
  }

  std::unique_ptr<MYSQL, void (*)(MYSQL*)> handle_{mysql_init(nullptr), mysql_close};
};

void create_filled(const connection& client, const workload& request) {
  client.run(R"(CREATE TABLE classic (
    id INT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
    queue_name VARCHAR(255) NOT NULL,
    inserted TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    inserted_by VARCHAR(255) NOT NULL,
    acquired TIMESTAMP NULL,
    acquired_by VARCHAR(255),
    priority INT NOT NULL DEFAULT 0,
    value BLOB NOT NULL,
    KEY next_in_line (acquired, queue_name, priority, id)))");
  std::string insert = "INSERT INTO classic (queue_name, inserted_by, value) VALUES ";
  for (std::size_t i = 0; i < request.jobs; ++i) {
    insert +=
        fmt::format("{}('bench', 'producer', '{}')", i == 0 ? "" : ",", request.make_payload());
  }
  client.run(insert);
}

/// Returns whether it took a job. The update and the commit share a round trip.
bool try_take(const connection& client, const workload& request) try {
  const auto job = client.run(
      "SELECT id, priority, value FROM classic WHERE acquired IS NULL AND queue_name = 'bench' "
      "ORDER BY priority, id LIMIT 1 FOR UPDATE");
  if (job.empty()) return false;
  require(job.at(2).size() == request.bytes, "a job has its payload");
  client.run(fmt::format(
      "UPDATE classic SET acquired = NOW(), acquired_by = 'consumer' WHERE id = {}; COMMIT",
      job.front()));
  return true;
} catch (const deadlock&) {
  return false;
}

/// The argument is an isolation level.
double take(const workload& request) {
  const std::vector<connection> clients(request.threads);
  create_filled(clients.front(), request);
  for (const connection& client : clients) {
    client.run("SET autocommit = 0; SET SESSION TRANSACTION ISOLATION LEVEL " + request.argument);
  }
  const double rate = request.measure_rate([&] {
    request.distribute_calls(request.jobs, [&](std::size_t thread) {
      while (!try_take(clients[thread], request)) clients[thread].run("ROLLBACK");
    });
  });
  require(clients.front().run("SELECT id FROM classic WHERE acquired IS NULL").empty(),
          "each job was taken");
  return rate;
}

/// Runs the argument on a connection that stays open, to prepare the server for either benchmark
/// subject.
double run_statements(const workload& request) {
  static const connection client;
  client.run(request.argument);
  return 0;
}

}  // namespace

int main() { return bench::serve_workloads({{"take", take}, {"sql", run_statements}}); }
