#include "http/peer_owner.hpp"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <span>

#include "io/file_descriptor.hpp"

namespace trestle::cli {
namespace {

std::unexpected<std::error_code> make_lookup_error(int error_number) {
  return std::unexpected{std::error_code{error_number, std::generic_category()}};
}

void copy_endpoint(const sockaddr_storage& endpoint, std::span<__be32, 4> address, __be16& port) {
  if (endpoint.ss_family == AF_INET) {
    const auto& ipv4 = reinterpret_cast<const sockaddr_in&>(endpoint);
    address[0] = ipv4.sin_addr.s_addr;
    port = ipv4.sin_port;
  } else {
    const auto& ipv6 = reinterpret_cast<const sockaddr_in6&>(endpoint);
    std::memcpy(address.data(), &ipv6.sin6_addr, address.size_bytes());
    port = ipv6.sin6_port;
  }
}

/// Asks for the one socket whose source is `peer` and whose destination is `local`.
std::expected<inet_diag_msg, std::error_code> query_socket(const sockaddr_storage& peer,
                                                           const sockaddr_storage& local) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 query;
  } request{};
  request.header.nlmsg_len = sizeof request;
  request.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
  request.header.nlmsg_flags = NLM_F_REQUEST;
  request.query.sdiag_family = static_cast<__u8>(peer.ss_family);
  request.query.sdiag_protocol = IPPROTO_TCP;
  inet_diag_sockid& id = request.query.id;
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  copy_endpoint(peer, id.idiag_src, id.idiag_sport);
  copy_endpoint(local, id.idiag_dst, id.idiag_dport);

  // The kernel queues its reply before `send` returns. The attributes that follow are discarded.
  struct {
    nlmsghdr header;
    union {
      inet_diag_msg socket;
      nlmsgerr failure;
    };
  } reply{};
  const file_descriptor netlink{socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG)};
  sockaddr_nl sender{};
  socklen_t sender_size = sizeof sender;
  if (netlink.get() < 0 || send(netlink.get(), &request, sizeof request, 0) < 0 ||
      recvfrom(netlink.get(), &reply, sizeof reply, MSG_DONTWAIT,
               reinterpret_cast<sockaddr*>(&sender), &sender_size) < 0) {
    return make_lookup_error(errno);
  }
  if (reply.header.nlmsg_type == NLMSG_ERROR) return make_lookup_error(-reply.failure.error);
  if (reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY || sender.nl_pid != 0) {
    return make_lookup_error(EPROTO);
  }
  return reply.socket;
}

}  // namespace

std::expected<uid_t, std::error_code> find_peer_owner(int socket) {
  sockaddr_storage peer{};
  sockaddr_storage local{};
  socklen_t peer_size = sizeof peer;
  socklen_t local_size = sizeof local;
  if (getpeername(socket, reinterpret_cast<sockaddr*>(&peer), &peer_size) != 0 ||
      getsockname(socket, reinterpret_cast<sockaddr*>(&local), &local_size) != 0) {
    return make_lookup_error(errno);
  }
  const auto found = query_socket(peer, local);
  if (!found) return std::unexpected{found.error()};
  // A socket that its process has closed has no inode, and reports uid 0. Without an exact match,
  // the kernel returns a listener on the peer's port.
  if (found->idiag_inode == 0 || found->idiag_state == TCP_LISTEN) {
    return make_lookup_error(ENOTCONN);
  }
  return found->idiag_uid;
}

}  // namespace trestle::cli
