#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace trestle::cli {

struct http_request {
  /// Looks up a header by its case-insensitive name.
  std::function<std::optional<std::string_view>(const char* name)> find_header;
  /// After decompression.
  std::string_view body = {};
};

struct http_response {
  int status = 200;
  std::vector<std::pair<const char*, std::string>> headers = {};
  std::string body = {};
};

/// A request that the server refuses before it reaches a handler.
struct http_error {
  int status;
  std::string message;
};

struct http_route {
  std::string_view method;
  std::string_view path;
  /// The Content-Type must start with one of these, unless there are none.
  std::vector<std::string_view> content_types;
  /// Called on several threads at once.
  std::function<http_response(const http_request&)> handle_request;
};

}  // namespace trestle::cli
