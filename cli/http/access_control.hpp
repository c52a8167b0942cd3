#pragma once

#include <optional>

#include "http/route.hpp"

// The server has no authentication; these checks are its only access control.
namespace trestle::cli {

struct access_policy {
  /// Otherwise the client's socket must belong to the server's user or to root.
  bool allows_any_user = false;
  /// Otherwise the Host header must be "localhost" or a loopback address.
  bool allows_any_host = false;
};

/// Checks the owner of the other end of the connected TCP `socket`. Refuses it if that is unknown.
[[nodiscard]] std::optional<http_error> check_peer(const access_policy& policy, int socket);

/// Refuses what a web page could send: another Origin, or the Host of a DNS rebinding.
[[nodiscard]] std::optional<http_error> check_origin(const access_policy& policy,
                                                     const http_request& request);

}  // namespace trestle::cli
