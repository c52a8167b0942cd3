#include "http/access_control.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <string>

#include "core/loopback.hpp"
#include "http/peer_owner.hpp"

namespace trestle::cli {
namespace {

bool is_loopback_authority(std::string_view authority) {
  std::string host{authority};
  const std::size_t colon = host.find_last_not_of("0123456789");
  if (colon != std::string::npos && host[colon] == ':') host.resize(colon);
  std::ranges::transform(host, host.begin(),
                         [](unsigned char byte) { return static_cast<char>(std::tolower(byte)); });
  return is_loopback_host(host);
}

}  // namespace

std::optional<http_error> check_peer(const access_policy& policy, int socket) {
  if (policy.allows_any_user) return std::nullopt;
  const auto owner = find_peer_owner(socket);
  if (owner && (*owner == geteuid() || *owner == 0)) return std::nullopt;
  const std::string cause =
      owner ? fmt::format("The client has uid {}", *owner)
            : fmt::format("The client's uid is unknown (sock_diag: {})", owner.error().message());
  return http_error{403, cause +
                             ", and only the server's user and root are served; start trestle "
                             "serve with --allow-other-users to serve every local user"};
}

std::optional<http_error> check_origin(const access_policy& policy, const http_request& request) {
  const std::string_view host = request.find_header("Host").value_or("");
  const bool is_loopback = is_loopback_authority(host);
  if (!policy.allows_any_host && !is_loopback) {
    return http_error{403, "The Host header must be localhost or a loopback address"};
  }
  const auto origin = request.find_header("Origin");
  if (origin && (!is_loopback || *origin != fmt::format("http://{}", host))) {
    return http_error{403, "Requests from web pages are refused"};
  }
  return std::nullopt;
}

}  // namespace trestle::cli
