#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "trestle/manual_clock.hpp"

namespace trestle {

/// One finished request, or a notice. It never holds a payload, a key or a secret, and its views
/// last only until the observer returns.
struct event {
  /// "GetItem", "Query", "queue.push", "condition.wait" and so on, or "notice".
  std::string_view operation = {};
  /// The table, queue or condition, where there is exactly one.
  std::string_view target = {};
  /// From the first attempt to the last reply.
  std::chrono::nanoseconds latency = {};
  int retries = 0;
  /// DynamoDB capacity units, for records and, on DynamoDB, for queues and conditions.
  double consumed_capacity = 0;
  /// Why the request failed or was refused, such as "ConditionalCheckFailedException".
  std::string_view failure = {};
  /// For a notice: a sentence for the operator's log.
  std::string_view message = {};
};

struct aws_credentials {
  std::string access_key_id = {};
  std::string secret_access_key = {};
  std::string session_token = {};
  /// When set, the provider is asked again before this time.
  std::optional<std::chrono::system_clock::time_point> expires = {};
};

/// What cannot be said in a URL.
struct options {
  /// For logs and metrics. Called from any thread, and from several at once; must not throw.
  std::function<void(const event&)> observer = {};
  /// Replaces the AWS credential chain.
  std::function<aws_credentials()> credentials = {};
  /// Replaces the time of an embedded database, in unit tests. Other backends refuse it.
  std::optional<manual_clock> clock = {};
  /// A bulk call, such as `put_many`, fails when a throttled table processes no item for this long.
  std::chrono::milliseconds batch_stall_timeout = std::chrono::seconds{60};
};

}  // namespace trestle
