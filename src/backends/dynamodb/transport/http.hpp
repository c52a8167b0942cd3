#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "backends/dynamodb/transport/http_url.hpp"
#include "ports/call_context.hpp"

namespace trestle::dynamodb {

struct http_options {
  std::chrono::milliseconds connect_timeout = std::chrono::seconds{3};
  /// A file of trusted certificates, which replaces the system's.
  std::string ca_bundle = {};
  /// Whether the proxy environment variables apply. They never apply to a loopback address.
  bool uses_proxy = true;
  /// JSON can take seven times the 16 MB of items that one DynamoDB response may hold.
  std::size_t max_response_size = std::size_t{128} << 20;
};

enum class http_method : std::uint8_t { get, put, post };

struct http_request {
  http_method method = http_method::get;
  /// "Name: value" lines.
  std::span<const std::string> headers = {};
  std::string_view body = {};
};

enum class transfer_status : std::uint8_t {
  completed,
  not_sent,     ///< No connection was established.
  untrusted,    ///< Not sent, because the server's certificate failed verification.
  interrupted,  ///< The server may have received the request, but no complete response arrived.
  oversized,    ///< The response exceeded `max_response_size`.
};

struct http_response {
  transfer_status transfer = transfer_status::not_sent;
  /// Set unless the transfer completed.
  std::string failure_message = {};
  long status = 0;
  /// Has `json::padding` bytes of spare capacity.
  std::string body = {};
  /// The x-amz-crc32 header.
  std::optional<std::uint32_t> checksum = {};
  /// The Date header.
  std::optional<std::chrono::sys_seconds> date = {};
};

/// A keep-alive connection to one URL, established on demand. One thread at a time may use it. A
/// forked child must neither use nor destroy it.
class http_connection {
 public:
  http_connection(const http_url& url, const http_options& options);
  ~http_connection();

  /// Sends `request` at most once, and follows no redirect. The transfer is aborted at the deadline
  /// of `context`, or on a stop request: at once if still connecting, else after the grace period.
  [[nodiscard]] http_response send_request(const ports::call_context& context,
                                           const http_request& request);

  /// Whether the server has closed it since the last response, or may be about to.
  [[nodiscard]] bool is_stale() const;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace trestle::dynamodb
