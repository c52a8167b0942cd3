#pragma once

#include <memory>
#include <string>

#include "contract/queues/fixture.hpp"
#include "trestle/sql_transaction.hpp"

struct sqlite3;
struct st_mysql;

namespace trestle::testing {

/// A connection that belongs to the application, with its driver's defaults.
class application_connection {
 public:
  explicit application_connection(const std::string& location);

  /// Runs one or more statements, and fails the test if one fails.
  void run_script(const std::string& script) const;
  [[nodiscard]] sql_transaction join_transaction() const;

 private:
  std::shared_ptr<sqlite3> file_;
  std::shared_ptr<st_mysql> server_;
};

/// A SQL database in which no table exists yet.
class sql_queues : public ::testing::TestWithParam<backend> {
 protected:
  /// The first column of the last row of `statement`, read on a new connection.
  [[nodiscard]] std::string query_value(const std::string& statement) const;

  temporary_database temporary{GetParam()};
  database db = open(temporary.url("recheck=never"));
  text_queue jobs = db.queue<std::string>("mail");
  application_connection application{temporary.url()};
};

class server_queues : public sql_queues {};

/// A server account that has only `privileges` on the schema of `owner_url`, until it is destroyed.
class restricted_account {
 public:
  restricted_account(std::string owner_url, std::string_view privileges);
  restricted_account(const restricted_account&) = delete;
  restricted_account& operator=(const restricted_account&) = delete;
  ~restricted_account();

  [[nodiscard]] std::string get_url() const;

 private:
  std::string owner_url_;
  std::string user_;
};

}  // namespace trestle::testing
