#include "backends/mysql/settings.hpp"

#include <chrono>
#include <string_view>

#include "core/fail.hpp"
#include "core/loopback.hpp"
#include "sql/settings.hpp"

namespace trestle::mysql {
namespace {

constexpr std::uint16_t default_port = 3306;

void require_valid_url(bool condition, std::string_view rule) {
  if (!condition) fail(errc::invalid_argument, "invalid URL: {}", rule);
}

void take_tls_settings(url& location, settings& server) {
  const auto mode = location.take_parameter("tls");
  server.tls_ca = location.take_parameter("tls_ca").value_or("");
  server.tls_cert = location.take_parameter("tls_cert").value_or("");
  server.tls_key = location.take_parameter("tls_key").value_or("");
  const bool has_files = !server.tls_ca.empty() || !server.tls_cert.empty();
  const bool is_local = !server.socket.empty() || is_loopback_host(server.host);
  require_valid_url(!mode || mode == "verify" || mode == "verify_ca" || mode == "off",
                    "tls must be verify, verify_ca or off");
  require_valid_url(server.tls_cert.empty() == server.tls_key.empty(),
                    "tls_cert and tls_key must be given together");
  require_valid_url(mode != "off" || !has_files, "tls=off contradicts tls_ca and tls_cert");
  // The system's authorities issue certificates to anyone, so only the host name identifies those.
  require_valid_url(mode != "verify_ca" || !server.tls_ca.empty(), "tls=verify_ca requires tls_ca");
  if (mode == "verify_ca") server.tls = tls_mode::verify_ca;
  if (mode ? mode == "off" : is_local && !has_files) server.tls = tls_mode::off;
}

}  // namespace

settings::settings(url& location)
    : host{location.host},
      port{location.port.value_or(default_port)},
      socket{location.take_parameter("socket").value_or("")},
      user{location.user},
      password{location.password},
      schema{location.path.starts_with('/') ? location.path.substr(1) : ""},
      pool_size{backends::take_pool_size(location)} {
  using namespace std::chrono_literals;
  require_valid_url(!schema.empty() && (!host.empty() || !socket.empty()),
                    "write mysql://user:password@host:port/database");
  require_valid_url(socket.empty() || (!location.port && (host.empty() || host == "localhost")),
                    "with socket=, the host must be localhost and have no port");
  take_tls_settings(location, *this);
  auto& [connect_timeout, timeout] = timeouts;
  connect_timeout = location.take_duration("connect_timeout").value_or(connect_timeout);
  timeout = location.take_duration("timeout").value_or(timeout);
  require_valid_url(timeout >= 2s && timeout <= 24h, "timeout must be from 2s to 24h");
  require_valid_url(connect_timeout <= 24h, "connect_timeout must be at most 24h");
}

std::string settings::format_address() const {
  return socket.empty() ? fmt::format("{} port {}", quote_excerpt(host), port)
                        : quote_excerpt(socket);
}

}  // namespace trestle::mysql
