#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "backends/dynamodb/transport/http.hpp"
#include "protocol/error_codes.hpp"

namespace trestle::dynamodb {

/// The result of one attempt at a DynamoDB request.
struct response_classification {
  /// `never` for a response that goes to the caller: a success, or a refusal such as a failed
  /// condition.
  protocol::retry_class retry = protocol::retry_class::never;
  /// Set if another attempt would fail in the same way, whatever `retry` says.
  bool is_permanent = false;
  /// Whether the body is an error in DynamoDB's format.
  bool is_service_error = false;
  /// The service's error name. Empty on success, and if there was no response.
  std::string error_name = {};
  /// The service's message, which may quote the request's headers, or the transport's.
  std::string message = {};
};

/// Also converts the body of an error that is not in DynamoDB's format, such as a proxy's.
[[nodiscard]] response_classification classify_response(http_response& response);

/// The first line of a server's message, quoted, and truncated before any of `secrets`.
[[nodiscard]] std::string quote_without_secrets(std::string message,
                                                std::initializer_list<std::string_view> secrets);

}  // namespace trestle::dynamodb
