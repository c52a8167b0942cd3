#pragma once

#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "backends/dynamodb/stores/migrations.hpp"
#include "core/url.hpp"
#include "ports/backend.hpp"
#include "support/backends.hpp"
#include "support/fails.hpp"
#include "support/process.hpp"
#include "support/scripted_service.hpp"
#include "support/test_thread.hpp"
#include "trestle/condition.hpp"
#include "trestle/queue.hpp"

namespace trestle::testing {

using namespace std::chrono_literals;
using string_list = std::vector<std::string>;

/// Queues on a real DynamoDB server, behind a proxy that counts requests and injects faults.
class dynamodb_queues : public ::testing::Test {
 protected:
  struct request_statistics {
    int request_count = 0;
    int write_count = 0;
    /// The number of index entries that queries have read.
    std::int64_t scanned_count = 0;
    int failed_condition_count = 0;
    double read_units = 0;
    double write_units = 0;
  };

  static constexpr std::size_t max_concurrency = 8;

  /// Checks that the docs list the IAM action of every request that was sent.
  void TearDown() override;

  /// Opens the table as another process would.
  [[nodiscard]] database connect(
      options settings = {},
      std::vector<dynamodb::migration> migrations = dynamodb::make_queue_table_migrations());

  [[nodiscard]] request_statistics measure_requests(const std::function<void()>& work);

  /// Takes and acknowledges every ready job, and returns the payloads.
  static string_list drain_payloads(const queue<std::string>& source);
  static string_list make_numbered_payloads(int count);
  /// The text of docs/`page` from the heading "## IAM permissions" to the next heading.
  static std::string read_permissions_section(std::string_view page);

 private:
  class proxy_service;

  ports::item_reply record_request(const ports::item_request& request);

  std::mutex mutex_;  // Guards `statistics_` and `iam_actions_`.
  request_statistics statistics_;
  std::set<std::string> iam_actions_;

 protected:
  temporary_database server{backend::dynamodb};
  std::string table_name = url{server.url()}.take_parameter("queue_table").value();
  std::shared_ptr<ports::item_service> real_service = open(server.url()).get_backend()->items;
  /// Receives the requests of every database from `connect`.
  item_handler handle_request = [this](const auto& request) { return real_service->call(request); };
  /// Added to the service's time.
  std::atomic<std::chrono::seconds> clock_offset{0s};
  /// The default is so long that no poll of a condition is due within a test.
  std::chrono::milliseconds poll_interval = 1h;
  database db = connect();
  queue<std::string> jobs = db.queue<std::string>("mail");
};

}  // namespace trestle::testing
