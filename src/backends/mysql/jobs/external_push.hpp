#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "backends/mysql/jobs/statements.hpp"
#include "sql/jobs/job_driver.hpp"

namespace trestle::mysql {

/// Pushes jobs in the application's own transactions. Thread-safe.
class external_pusher {
 public:
  external_pusher(sql::jobs::job_driver& driver, const job_statements& statements)
      : driver_{driver}, statements_{statements} {}

  /// Implements `job_driver::push_external`.
  std::optional<std::vector<push_result>> push(const ports::call_context& context,
                                               sql::session& external, sql::migrator& tables,
                                               const sql::jobs::push_request& request);

 private:
  /// The server that trestle's own connections use.
  struct server_description {
    std::string identity = {};
    bool has_snapshot_isolation = false;
  };

  /// Queries the server unless the cached description has `expected_identity`.
  server_description describe_own_server(const ports::call_context& context,
                                         const std::string& expected_identity);

  sql::jobs::job_driver& driver_;
  const job_statements& statements_;
  /// Guards `own_server_`.
  std::mutex mutex_;
  server_description own_server_;
};

}  // namespace trestle::mysql
