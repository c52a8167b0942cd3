#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <thread>

namespace trestle::testing {

enum class sender : std::uint8_t { client, server };

/// Receives each chunk of one connection, and may change it. If it returns false, the connection is
/// reset once the modified chunk has been forwarded.
using relay_filter = std::function<bool(sender from, std::string& chunk)>;

/// Forwards connections to a loopback server. Its clients must close before it is destroyed.
class tcp_relay {
 public:
  /// Each connection gets its own copy of `filter`, and calls it on its own thread.
  tcp_relay(std::uint16_t server_port, relay_filter filter);
  tcp_relay(const tcp_relay&) = delete;
  tcp_relay& operator=(const tcp_relay&) = delete;
  ~tcp_relay();

  [[nodiscard]] std::uint16_t port() const { return port_; }
  /// A mysql:// URL of the server, changed to connect through the relay and without its parameters.
  [[nodiscard]] std::string reroute(const std::string& server_url) const;

 private:
  int listening_socket_;
  std::uint16_t port_ = 0;
  std::jthread acceptor_;
};

}  // namespace trestle::testing
