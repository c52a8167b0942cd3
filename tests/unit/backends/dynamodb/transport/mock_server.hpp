#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace trestle::testing {

struct recorded_request {
  std::string method;
  std::string path;
  /// Names are in lower case.
  std::map<std::string, std::string> headers;
  /// The fields of a form, decoded.
  std::map<std::string, std::string> form;
  std::string body;
  /// Identifies the connection.
  int client_port = 0;
};

enum class connection_fault : std::uint8_t {
  none,
  close,           ///< Reads the request, and closes the connection without a byte.
  stall,           ///< Sends nothing until the server is destroyed.
  truncate_body,   ///< Closes the connection half way through the body.
  unbounded_body,  ///< Repeats the body in chunks, for as long as the client reads.
};

struct mock_response {
  int status = 200;
  std::string body = "{}";
  std::map<std::string, std::string> headers = {};
  connection_fault fault = connection_fault::none;
};

struct mock_options {
  /// A PEM file with a key and its certificate, which enables TLS.
  std::filesystem::path certificate_file = {};
  int idle_seconds = 60;
  std::size_t threads = 6;
};

/// An HTTP server on loopback that records its requests, and sends the configured responses.
class mock_server {
 public:
  explicit mock_server(const mock_options& options = {});
  ~mock_server();

  void set_handler(std::function<mock_response(const recorded_request&)> handler);
  /// Sends these in order, and then repeats the last. Clears the recorded requests.
  void set_responses(std::vector<mock_response> responses);

  [[nodiscard]] std::vector<recorded_request> get_requests() const;
  [[nodiscard]] std::string get_url(const std::string& host = "127.0.0.1") const;
  /// Waits until the server has closed every connection.
  void wait_for_idle_close() const;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

/// A loopback port that is reserved, and refuses connections.
class closed_port {
 public:
  closed_port();
  closed_port(const closed_port&) = delete;
  closed_port& operator=(const closed_port&) = delete;
  ~closed_port();

  /// After this, connections are established but never read from.
  void start_listening() const;
  [[nodiscard]] std::string get_url(const std::string& scheme = "http") const;

 private:
  int socket_;
};

}  // namespace trestle::testing
