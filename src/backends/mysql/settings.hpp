#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/url.hpp"
#include "sql/server/retry_policy.hpp"

namespace trestle::mysql {

enum class tls_mode : std::uint8_t {
  off,
  verify_ca,  ///< The certificate must chain to `tls_ca`.
  verify,     ///< It must also name the host.
};

/// The address, account and connection parameters of a server.
struct settings {
  /// Consumes its parameters from `location`. Throws `error` for an invalid value.
  explicit settings(url& location);

  /// For messages: the host and port, or the socket.
  [[nodiscard]] std::string format_address() const;

  std::string host;
  std::uint16_t port;
  /// A Unix socket, used instead of the host and port.
  std::string socket;
  std::string user;
  std::string password;
  std::string schema;

  tls_mode tls = tls_mode::verify;
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;

  std::size_t pool_size;
  sql::server_timeouts timeouts;
};

}  // namespace trestle::mysql
