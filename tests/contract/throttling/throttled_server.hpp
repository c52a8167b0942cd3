#pragma once

#include <chrono>
#include <cstddef>
#include <limits>
#include <mutex>
#include <string_view>

#include "trestle/database.hpp"
#include "unit/backends/dynamodb/transport/mock_server.hpp"

namespace trestle::testing {

/// A loopback DynamoDB endpoint in front of a real database, which throttles as DynamoDB documents:
/// a batch is processed in part, and a request of which nothing is processed is an error.
class throttled_server {
 public:
  explicit throttled_server(database storage);

  /// From now on, grants `items_per_second`, and at most `total_item_count` in all. Each item of a
  /// batch counts once, and so does each other request for items.
  void limit_capacity(double items_per_second,
                      std::size_t total_item_count = std::numeric_limits<std::size_t>::max());

  /// Opens it through the HTTP transport.
  [[nodiscard]] database open_client(options settings = {}) const;

 private:
  [[nodiscard]] std::size_t acquire_capacity(std::size_t item_count);
  [[nodiscard]] mock_response handle_request(std::string_view operation, const std::string& body);
  [[nodiscard]] mock_response handle_batch(std::string_view operation, const std::string& body);

  database storage_;
  mutable std::mutex mutex_;  // Guards the five members below.
  double items_per_second_ = 0;
  double available_items_ = 0;
  std::size_t remaining_item_count_ = 0;
  std::chrono::steady_clock::time_point refill_time_;
  std::size_t rejected_count_ = 0;
  mock_server server_{{.threads = 40}};  // Last, so that it stops first.
};

}  // namespace trestle::testing
