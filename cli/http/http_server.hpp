#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "http/access_control.hpp"
#include "http/route.hpp"

struct MHD_Daemon;

namespace trestle::cli {

struct http_server_settings {
  std::string host;
  /// Zero picks a free port.
  std::uint16_t port = 0;
  /// Applies to every route.
  access_policy policy = {};
  std::vector<http_route> routes = {};
  std::function<http_response(const http_error&)> format_error = {};
};

/// Dispatches requests to routes, with one thread for each connection.
class http_server {
 public:
  /// Starts listening, or throws `error`.
  explicit http_server(http_server_settings settings);
  http_server(const http_server&) = delete;
  http_server& operator=(const http_server&) = delete;
  /// Refuses new requests, waits for the running handlers, waits up to a second for the responses
  /// to be sent, and closes every connection.
  ~http_server();

  [[nodiscard]] std::uint16_t get_port() const;

 private:
  class request_state;

  [[nodiscard]] http_response call_handler(const http_route& route, const http_request& request);
  void add_to_counter(int& counter, int increment);

  http_server_settings settings_;
  MHD_Daemon* daemon_ = nullptr;

  /// Guards the members below.
  std::mutex mutex_;
  std::condition_variable counter_changed_;
  int active_request_count_ = 0;
  int running_handler_count_ = 0;
  bool is_stopping_ = false;
};

}  // namespace trestle::cli
