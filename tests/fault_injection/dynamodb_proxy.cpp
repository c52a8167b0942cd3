// Faults in DynamoDB's protocol.
#include <fmt/format.h>

#include <array>
#include <ctime>
#include <vector>

#include "backends/dynamodb/transport/http.hpp"
#include "core/url.hpp"
#include "json/document.hpp"
#include "proxies.hpp"
#include "unit/backends/dynamodb/transport/mock_server.hpp"

namespace trestle::torture {
namespace {

using testing::mock_response;
using testing::recorded_request;

mock_response make_error_response(int status, std::string_view code) {
  return {status, fmt::format(R"({{"__type":"com.amazon#{}","message":"injected"}})", code)};
}

class dynamodb_proxy {
  using enum fault_kind;

 public:
  dynamodb_proxy(const std::string& endpoint, fault_injector& injector)
      : upstream_url_{dynamodb::http_url::parse(endpoint, "endpoint")}, injector_{injector} {
    server_.set_handler(
        [this](const recorded_request& request) { return handle_request(request); });
  }

  [[nodiscard]] std::string get_endpoint() const { return server_.get_url(); }
  /// The only session token that has not expired.
  [[nodiscard]] std::string get_token() const { return fmt::format("token{}", generation_.load()); }

 private:
  mock_response handle_request(const recorded_request& request) {
    if (auto refusal = authenticate(request)) return *refusal;
    const std::string& target = request.headers.at("x-amz-target");
    const std::string operation = target.substr(target.find('.') + 1);
    if (operation.starts_with("Batch") && injector_.choose_fault(std::array{unprocessed})) {
      return forward_first_entry(request, operation == "BatchGetItem");
    }
    // Corruption is only observable in a response with data, so GetItem gets it more often.
    if (operation == "GetItem" && injector_.choose_fault(std::array{bad_checksum})) {
      return inject_ambiguous_fault(request, bad_checksum);
    }
    const auto chosen = injector_.choose_fault(std::array{
        request_lost, reply_dropped, reply_truncated, stall, throttled, error_before_apply,
        error_after_apply, bad_checksum, clock_skew, credentials_expired});
    if (!chosen) return forward(request, request.body);
    if (chosen == throttled)
      return make_error_response(400, "ProvisionedThroughputExceededException");
    if (chosen == clock_skew || chosen == credentials_expired) {
      if (chosen == clock_skew) skew_ = skew_ > 0 ? -1200 : 1200;
      if (chosen == credentials_expired) ++generation_;
      return authenticate(request).value_or(make_error_response(400, "ThrottlingException"));
    }
    const bool is_read = operation.contains("Get") || operation == "Query" || operation == "Scan" ||
                         operation.starts_with("Describe");
    if (!is_read) ++injector_.ambiguous_fault_count;
    return inject_ambiguous_fault(request, *chosen);
  }

  /// Leaves the client unable to tell whether the request was applied.
  [[nodiscard]] mock_response inject_ambiguous_fault(const recorded_request& request,
                                                     fault_kind kind) const {
    mock_response reply;
    if (kind != request_lost && kind != error_before_apply) reply = forward(request, request.body);
    switch (kind) {
      case error_before_apply:
      case error_after_apply: return make_error_response(500, "InternalServerError");
      case bad_checksum:
        // Still well-formed, so that only the checksum detects it.
        for (char& character : reply.body) character = character == '1' ? '7' : character;
        reply.headers["x-amz-crc32"] = "1";
        break;
      case reply_truncated: reply.fault = testing::connection_fault::truncate_body; break;
      case stall: reply.fault = testing::connection_fault::stall; break;
      default: reply.fault = testing::connection_fault::close;
    }
    return reply;
  }

  /// Refuses an old token, or a signature from more than five minutes off the proxy's clock.
  std::optional<mock_response> authenticate(const recorded_request& request) {
    std::tm parts{};
    strptime(request.headers.at("x-amz-date").c_str(), "%Y%m%dT%H%M%SZ", &parts);
    const std::time_t now = std::time(nullptr) + skew_;
    const bool is_within_tolerance = std::abs(timegm(&parts) - now) <= 300;
    if (is_within_tolerance && request.headers.at("x-amz-security-token") == get_token())
      return std::nullopt;
    ++injector_.fault_count;
    auto refusal = make_error_response(
        400, is_within_tolerance ? "ExpiredTokenException" : "InvalidSignatureException");
    std::array<char, 40> date{};
    std::strftime(date.data(), date.size(), "%a, %d %b %Y %T GMT", gmtime_r(&now, &parts));
    refusal.headers["Date"] = date.data();
    return refusal;
  }

  /// Forwards the first entry of a batch for one table, and returns the rest as unprocessed.
  [[nodiscard]] mock_response forward_first_entry(const recorded_request& request,
                                                  bool is_read) const {
    const json::document document{request.body};
    const json::value::member table = document.root()["RequestItems"].first_member();
    std::string first;
    std::string rest;
    for (const json::value entry : (is_read ? table.value["Keys"] : table.value).elements()) {
      (first.empty() ? first : rest) += (rest.empty() ? "" : ",") + entry.text();
    }
    const auto make_batch = [&](const std::string& entries) {
      return is_read ? fmt::format(R"({{"{}":{{"ConsistentRead":true,"Keys":[{}]}}}})", table.name,
                                   entries)
                     : fmt::format(R"({{"{}":[{}]}})", table.name, entries);
    };
    mock_response reply =
        forward(request, fmt::format(R"({{"RequestItems":{}}})", make_batch(first)));
    if (rest.empty() || reply.status != 200 || reply.fault != testing::connection_fault::none)
      return reply;
    if (!is_read) return {.body = fmt::format(R"({{"UnprocessedItems":{}}})", make_batch(rest))};
    return {.body = fmt::format(R"({{"Responses":{},"UnprocessedKeys":{}}})",
                                json::document{reply.body}.root()["Responses"].text(),
                                make_batch(rest))};
  }

  [[nodiscard]] mock_response forward(const recorded_request& request,
                                      const std::string& body) const {
    std::vector<std::string> headers;
    for (const char* name : {"authorization", "content-type", "x-amz-date", "x-amz-target"}) {
      headers.push_back(fmt::format("{}: {}", name, request.headers.at(name)));
    }
    dynamodb::http_response reply = dynamodb::http_connection{upstream_url_, {}}.send_request(
        {.deadline = make_deadline(60s)}, {dynamodb::http_method::post, headers, body});
    if (reply.transfer != dynamodb::transfer_status::completed || reply.status >= 500) {
      ++injector_.fault_count;
      ++injector_.ambiguous_fault_count;
      return {.fault = testing::connection_fault::close};
    }
    return {static_cast<int>(reply.status), std::move(reply.body)};
  }

  dynamodb::http_url upstream_url_;
  fault_injector& injector_;
  std::atomic<int> generation_ = 0;
  /// In seconds.
  std::atomic<std::time_t> skew_ = 0;
  testing::mock_server server_{{.threads = 24}};
};

}  // namespace

proxied_database open_through_dynamodb_proxy(const std::string& database_url,
                                             fault_injector& injector) {
  url direct{database_url};
  const auto proxy =
      std::make_shared<dynamodb_proxy>(direct.take_parameter("endpoint").value(), injector);
  return {proxy,
          open(fmt::format("dynamodb://{}?endpoint={}&queue_table={}&timeout={}s&concurrency=4",
                           direct.host, proxy->get_endpoint(),
                           direct.take_parameter("queue_table").value(), proxied_timeout.count()),
               {.credentials = [proxy] {
                 return aws_credentials{"test", "test", proxy->get_token()};
               }})};
}

}  // namespace trestle::torture
