#include "backends/dynamodb/transport/response_classification.hpp"

#include <fmt/format.h>
#include <libdeflate.h>

#include <algorithm>

#include "json/document.hpp"
#include "json/writer.hpp"
#include "trestle/error.hpp"

namespace trestle::dynamodb {
namespace {

using protocol::retry_class;

retry_class get_retry_class(long status, std::string_view error_name) {
  if (status >= 500 || status < 300) return retry_class::may_have_applied;
  if (status < 400) return retry_class::not_applied;
  const retry_class by_name = protocol::find_error(error_name).retry;
  if (by_name != retry_class::never) return by_name;
  switch (status) {
    case 401:
    case 403:
    case 407: return retry_class::denied;
    case 408: return retry_class::not_applied;
    case 429: return retry_class::throttled;
    default: return retry_class::never;
  }
}

/// Whether a transaction was cancelled by throttling, and for no reason that would recur.
bool is_cancelled_by_throttling(json::value error_body) {
  using protocol::cancellation_code;
  const auto reasons = error_body.find("CancellationReasons");
  if (!reasons) return false;
  bool is_throttled = false;
  for (const json::value reason : reasons->elements()) {
    const cancellation_code code = protocol::parse_cancellation_code(reason["Code"].string());
    if (code == cancellation_code::throttled) {
      is_throttled = true;
    } else if (code != cancellation_code::none && code != cancellation_code::transaction_conflict) {
      return false;
    }
  }
  return is_throttled;
}

/// The name and message are empty unless `body` is an error in DynamoDB's format.
response_classification parse_error_body(const std::string& body) try {
  const json::document document{body};
  const std::string_view type = document.root()["__type"].string();
  auto message = document.root().find("message");
  if (!message) message = document.root().find("Message");
  const bool has_message = message && message->type() == json::value::kind::string;
  const std::string_view name = type.substr(type.rfind('#') + 1);
  if (!is_valid_header_value(name)) return {};
  const bool is_throttled = is_cancelled_by_throttling(document.root());
  return {.retry = is_throttled ? retry_class::throttled : retry_class::never,
          .is_service_error = true,
          .error_name = std::string{name},
          .message = std::string{has_message ? message->string() : ""}};
} catch (const error&) {
  return {};
}

/// Detects a truncated body, or that of another kind of server, without parsing it.
bool is_enclosed_in_braces(std::string_view body) {
  constexpr std::string_view json_whitespace = " \t\r\n";
  const std::size_t first = body.find_first_not_of(json_whitespace);
  return first != std::string_view::npos && body[first] == '{' &&
         body[body.find_last_not_of(json_whitespace)] == '}';
}

response_classification classify_complete_response(http_response& response) {
  if (response.checksum &&
      *response.checksum != libdeflate_crc32(0, response.body.data(), response.body.size())) {
    return {.retry = retry_class::may_have_applied,
            .message = "the response body does not match its x-amz-crc32 header"};
  }
  if (response.status == 200) {
    if (is_enclosed_in_braces(response.body)) return {};
    return {.retry = retry_class::may_have_applied,
            .message = "the response body is not a JSON object"};
  }
  response_classification result = parse_error_body(response.body);
  if (result.error_name.empty()) {
    result.error_name = fmt::format("Http{}", response.status);
    result.message = fmt::format("the server responded with HTTP status {}", response.status);
    response.body =
        json::encode(json::object("__type", result.error_name, "message", result.message));
  }
  if (result.retry != retry_class::throttled) {
    result.retry = get_retry_class(response.status, result.error_name);
  }
  result.is_permanent = response.status >= 300 && response.status < 400;
  return result;
}

}  // namespace

response_classification classify_response(http_response& response) {
  const transfer_status transfer = response.transfer;
  if (transfer == transfer_status::completed) return classify_complete_response(response);
  const bool was_sent =
      transfer == transfer_status::interrupted || transfer == transfer_status::oversized;
  return {.retry = was_sent ? retry_class::may_have_applied : retry_class::not_applied,
          .is_permanent =
              transfer == transfer_status::untrusted || transfer == transfer_status::oversized,
          .message = response.failure_message};
}

std::string quote_without_secrets(std::string message,
                                  std::initializer_list<std::string_view> secrets) {
  constexpr std::size_t max_size = 500;
  // Shorter secrets are the placeholders that local servers accept, and match ordinary words.
  constexpr std::size_t min_secret_size = 8;
  std::size_t end = std::min({message.find('\n'), message.find("Signature="), max_size});
  for (const std::string_view secret : secrets) {
    if (secret.size() < min_secret_size) continue;
    end = std::min(end, message.find(secret.substr(0, 2 * min_secret_size)));
  }
  const bool is_truncated = end < message.size();
  if (is_truncated) message.resize(end);
  return fmt::format("{:?}{}", message, is_truncated ? "..." : "");
}

}  // namespace trestle::dynamodb
