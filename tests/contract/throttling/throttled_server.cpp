#include "contract/throttling/throttled_server.hpp"

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ports/backend.hpp"
#include "protocol/requests.hpp"

namespace trestle::testing {
namespace {

mock_response make_http_reply(ports::item_reply reply) {
  return {.status = reply.failure.empty() ? 200 : 400, .body = std::move(reply.body)};
}

mock_response make_throttling_reply(std::string_view operation) {
  using enum protocol::error_code;
  if (operation != "TransactWriteItems") {
    return make_http_reply(protocol::make_error_reply(provisioned_throughput_exceeded, "injected"));
  }
  return make_http_reply(protocol::make_error_reply(
      transaction_canceled, "injected",
      R"("CancellationReasons":[{"Code":"ProvisionedThroughputExceeded"},{"Code":"None"}])"));
}

}  // namespace

throttled_server::throttled_server(database storage) : storage_{std::move(storage)} {
  server_.set_handler([this](const recorded_request& request) {
    const std::string_view target = request.headers.at("x-amz-target");
    return handle_request(target.substr(target.find('.') + 1), request.body);
  });
}

void throttled_server::limit_capacity(double items_per_second, std::size_t total_item_count) {
  const std::scoped_lock lock{mutex_};
  items_per_second_ = items_per_second;
  available_items_ = 0;
  rejected_count_ = 0;
  remaining_item_count_ = total_item_count;
  refill_time_ = std::chrono::steady_clock::now();
}

database throttled_server::open_client(options settings) const {
  settings.credentials = [] { return aws_credentials{"test", "test"}; };
  // Without the transport's retries, every throttled request reaches the batch logic.
  return open("dynamodb://us-east-1?max_attempts=1&endpoint=" + server_.get_url(),
              std::move(settings));
}

std::size_t throttled_server::acquire_capacity(std::size_t item_count) {
  const std::scoped_lock lock{mutex_};
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double> elapsed = now - std::exchange(refill_time_, now);
  const double max_burst = items_per_second_ / 4;
  available_items_ = std::min(available_items_ + (elapsed.count() * items_per_second_), max_burst);
  // Rejecting the first request makes every test meet throttling, however slow the machine.
  if (rejected_count_ == 0) available_items_ = 0;
  const std::size_t granted_count =
      std::min({item_count, static_cast<std::size_t>(available_items_), remaining_item_count_});
  available_items_ -= static_cast<double>(granted_count);
  remaining_item_count_ -= granted_count;
  if (granted_count == 0) ++rejected_count_;
  return granted_count;
}

mock_response throttled_server::handle_request(std::string_view operation,
                                               const std::string& body) {
  if (operation.starts_with("Batch")) return handle_batch(operation, body);
  if (protocol::find_operation(operation).consumes_capacity && acquire_capacity(1) == 0) {
    return make_throttling_reply(operation);
  }
  return make_http_reply(storage_.get_backend()->items->call({operation, body}));
}

mock_response throttled_server::handle_batch(std::string_view operation, const std::string& body) {
  const bool is_get = operation == "BatchGetItem";
  const json::document request{body};
  const auto [table_name, requested] = request.root()["RequestItems"].first_member();
  std::vector<std::string> elements;
  for (const json::value element : (is_get ? requested["Keys"] : requested).elements()) {
    elements.push_back(element.text());
  }
  const std::size_t granted_count = acquire_capacity(elements.size());
  if (granted_count == 0) return make_throttling_reply(operation);

  const auto encode_tables = [&](std::span<const std::string> part) {
    if (part.empty()) return std::string{"{}"};
    return is_get ? json::encode(
                        json::object(table_name, json::object("Keys", part | json::as_encoded)))
                  : json::encode(json::object(table_name, part | json::as_encoded));
  };
  // It processes the last elements, so that a client cannot rely on their order.
  const std::string processed = encode_tables(std::span{elements}.last(granted_count));
  const std::string unprocessed =
      encode_tables(std::span{elements}.first(elements.size() - granted_count));
  const json::document response{storage_.request(
      operation, json::encode(json::object("RequestItems", json::encoded{processed})))};
  if (!is_get) {
    return {.body = json::encode(json::object("UnprocessedItems", json::encoded{unprocessed}))};
  }
  return {.body = json::encode(json::object("Responses",
                                            json::encoded{response.root()["Responses"].text()},
                                            "UnprocessedKeys", json::encoded{unprocessed}))};
}

}  // namespace trestle::testing
