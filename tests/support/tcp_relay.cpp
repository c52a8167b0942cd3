#include "support/tcp_relay.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <stdexcept>
#include <vector>

#include "core/url.hpp"

namespace trestle::testing {
namespace {

sockaddr_in make_loopback_address(std::uint16_t port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return address;
}

/// Accepted sockets inherit the option.
int open_nodelay_socket() {
  const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return descriptor;
}

bool forward_chunk(int from, int to, sender source, const relay_filter& filter) {
  std::string chunk(65'536, '\0');
  const ssize_t size = read(from, chunk.data(), chunk.size());
  if (size <= 0) return false;
  chunk.resize(static_cast<std::size_t>(size));
  const bool stays_open = filter(source, chunk);
  return send(to, chunk.data(), chunk.size(), MSG_NOSIGNAL) == std::ssize(chunk) && stays_open;
}

void relay_connection(int client, sockaddr_in address, const relay_filter& filter) {
  const int server = open_nodelay_socket();
  std::array descriptors{pollfd{client, POLLIN, 0}, pollfd{server, POLLIN, 0}};
  bool is_open = connect(server, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
  while (is_open && poll(descriptors.data(), descriptors.size(), -1) > 0) {
    is_open = descriptors[0].revents != 0 ? forward_chunk(client, server, sender::client, filter)
                                          : forward_chunk(server, client, sender::server, filter);
  }
  const linger reset{.l_onoff = 1, .l_linger = 0};
  setsockopt(client, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  close(client);
  close(server);
}

}  // namespace

tcp_relay::tcp_relay(std::uint16_t server_port, relay_filter filter)
    : listening_socket_{open_nodelay_socket()} {
  sockaddr_in bound_address = make_loopback_address(0);
  auto* const address = reinterpret_cast<sockaddr*>(&bound_address);
  socklen_t size = sizeof bound_address;
  if (bind(listening_socket_, address, size) != 0 || listen(listening_socket_, 64) != 0 ||
      getsockname(listening_socket_, address, &size) != 0) {
    throw std::runtime_error{"the relay could not start"};
  }
  port_ = ntohs(bound_address.sin_port);
  acceptor_ = std::jthread{[this, server_port, filter = std::move(filter)] {
    std::vector<std::jthread> connections;
    for (int client = 0;
         (client = accept4(listening_socket_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      connections.emplace_back(relay_connection, client, make_loopback_address(server_port),
                               filter);
    }
  }};
}

tcp_relay::~tcp_relay() {
  shutdown(listening_socket_, SHUT_RDWR);
  acceptor_.join();
  close(listening_socket_);
}

std::string tcp_relay::reroute(const std::string& server_url) const {
  const url direct{server_url};
  return fmt::format("mysql://{}:{}@127.0.0.1:{}{}", direct.user, direct.password, port_,
                     direct.path);
}

}  // namespace trestle::testing
