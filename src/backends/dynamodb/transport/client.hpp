#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>

#include "backends/dynamodb/transport/credential_cache.hpp"
#include "backends/dynamodb/transport/http.hpp"
#include "backends/dynamodb/transport/http_url.hpp"
#include "ports/item_service.hpp"
#include "runtime/runtime.hpp"

namespace trestle::dynamodb {

struct client_options {
  http_url endpoint = {};
  std::string region = {};
  credential_source credentials = {};
  http_options http = {};
  /// For a whole call: credentials, every attempt and the backoff between attempts.
  std::chrono::milliseconds timeout = std::chrono::seconds{30};
  int max_attempts = 10;
  /// The number of retries, over all calls, that may fail before each call gets one attempt only.
  int retry_budget = 500;
  std::size_t concurrency = 32;
};

/// DynamoDB over HTTP. It connects, and fetches credentials, at the first call. It also works in a
/// forked child.
[[nodiscard]] std::shared_ptr<ports::item_service> make_client(std::shared_ptr<runtime> owner,
                                                               client_options options);

}  // namespace trestle::dynamodb
