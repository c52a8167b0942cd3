#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "backends/dynamodb/transport/http_url.hpp"
#include "trestle/options.hpp"

namespace trestle::dynamodb {

/// Signs DynamoDB requests with Signature Version 4. It caches what does not change between
/// requests, so one thread at a time may use it.
class signer {
 public:
  signer(const http_url& endpoint, std::string_view region);
  ~signer();

  /// The request's header lines, valid until the next call.
  [[nodiscard]] std::span<const std::string> sign_request(
      std::string_view operation, std::string_view body,
      const std::shared_ptr<const aws_credentials>& credentials, std::chrono::sys_seconds time);

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace trestle::dynamodb
