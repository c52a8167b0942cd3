#include "backends/mysql/tls.hpp"

#include <errmsg.h>
#include <mysql.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>
#include <string_view>

#include "core/fail.hpp"

namespace trestle::mysql {
namespace {

constexpr unsigned long connector_3_4 = 3'04'00;
/// MARIADB_OPT_TLS_VERIFICATION_CALLBACK. A program built with 3.3's headers can load 3.4.
constexpr auto verification_callback_option = static_cast<mysql_option>(7031);
constexpr const char* verifier_key = "trestle_tls_verifier";

void set_flag(MYSQL* handle, mysql_option option, bool value) {
  const auto flag = static_cast<my_bool>(value);
  mysql_options(handle, option, &flag);
}

const char* get_path(const char* variable, const char* default_path) {
  const char* const path = std::getenv(variable);
  return path != nullptr ? path : default_path;
}

/// Whether Connector/C's TLS sessions can be passed to the OpenSSL that this library uses.
bool has_compatible_openssl(MYSQL* handle) {
  const char* library = nullptr;
  mariadb_get_infov(handle, MARIADB_TLS_LIBRARY, static_cast<void*>(&library));
  return library != nullptr &&
         std::string_view{library}.starts_with(fmt::format("OpenSSL {}.", OPENSSL_VERSION_MAJOR));
}

long verify_peer(const SSL* session, const settings& server) {
  X509* const certificate = SSL_get0_peer_certificate(session);
  if (certificate == nullptr) return X509_V_ERR_UNSPECIFIED;
  const long chain_result = SSL_get_verify_result(session);
  if (chain_result != X509_V_OK || server.tls == tls_mode::verify_ca) return chain_result;
  const bool names_host =
      X509_check_host(certificate, server.host.data(), server.host.size(), 0, nullptr) == 1 ||
      X509_check_ip_asc(certificate, server.host.c_str(), 0) == 1;
  return names_host ? X509_V_OK : X509_V_ERR_HOSTNAME_MISMATCH;
}

// Connector/C has one error code for all TLS failures, so only its text tells these two apart.
bool is_interrupted_handshake(std::string_view message) {
  constexpr std::array<std::string_view, 4> causes{"unexpected eof", "reset by peer", "Broken pipe",
                                                   "timed out"};
  return std::ranges::any_of(causes, [&](auto cause) { return message.contains(cause); });
}

bool is_host_mismatch(std::string_view message) {
  return message.contains("Validation of SSL server certificate failed");
}

}  // namespace

/// The leading members of MARIADB_TLS. Connector/C 3.4 installs its header without another that
/// it includes.
struct tls_verifier::library_session {
  void* data;
  void* transport;
  SSL* ssl;
};

tls_verifier::tls_verifier(st_mysql* handle, const settings& server)
    : handle_{handle}, server_{server} {
  const bool uses_tls = server.tls != tls_mode::off;
  set_flag(handle, MYSQL_OPT_SSL_ENFORCE, uses_tls);
  // Without this option the library falls back to plaintext if the server offers no TLS.
  set_flag(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, uses_tls);
  if (!uses_tls) return;
  set_trusted_authorities();
  if (!server.tls_cert.empty()) {
    mysql_options(handle, MYSQL_OPT_SSL_CERT, server.tls_cert.c_str());
    mysql_options(handle, MYSQL_OPT_SSL_KEY, server.tls_key.c_str());
  }
  if (mysql_get_client_version() >= connector_3_4) {
    install_callback();
  } else if (server.tls == tls_mode::verify_ca) {
    // Before 3.4, `tls_ca` alone has the chain verified, and the option adds the host name. An
    // empty fingerprint is never compared, but also prevents the fallback to plaintext.
    set_flag(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, false);
    mysql_options(handle, MARIADB_OPT_TLS_PEER_FP, "");
  }
}

/// Unless authorities are named, 3.4 tolerates an untrusted certificate.
void tls_verifier::set_trusted_authorities() const {
  if (!server_.tls_ca.empty()) {
    mysql_options(handle_, MYSQL_OPT_SSL_CA, server_.tls_ca.c_str());
    return;
  }
  const char* const file = get_path(X509_get_default_cert_file_env(), X509_get_default_cert_file());
  if (access(file, R_OK) == 0) mysql_options(handle_, MYSQL_OPT_SSL_CA, file);
  mysql_options(handle_, MYSQL_OPT_SSL_CAPATH,
                get_path(X509_get_default_cert_dir_env(), X509_get_default_cert_dir()));
}

/// 3.4's own verification skips the host name for loopback addresses, and requires it for others.
void tls_verifier::install_callback() {
  if (!has_compatible_openssl(handle_)) return;
  mysql_optionsv(handle_, MARIADB_OPT_USERDATA, verifier_key, this);
  mysql_optionsv(handle_, verification_callback_option, &verify_certificate);
}

int tls_verifier::verify_certificate(library_session* session, unsigned /*flags*/) noexcept {
  auto* const handle = static_cast<MYSQL*>(SSL_get_app_data(session->ssl));
  tls_verifier* self = nullptr;
  if (handle != nullptr) {
    mysql_get_optionv(handle, MARIADB_OPT_USERDATA, const_cast<char*>(verifier_key), &self);
  }
  if (self == nullptr) return 1;
  self->verification_result_ = verify_peer(session->ssl, self->server_);
  return self->verification_result_ == X509_V_OK ? 0 : 1;
}

void tls_verifier::throw_if_rejected(const sql::server_error& failure) const {
  const bool is_rejected = failure.get_native_code() == CR_SSL_CONNECTION_ERROR &&
                           !is_interrupted_handshake(failure.cause());
  if (verification_result_ == X509_V_OK && !is_rejected) return;
  if (verification_result_ == X509_V_ERR_HOSTNAME_MISMATCH || is_host_mismatch(failure.cause())) {
    fail(errc::access_denied,
         "cannot connect to {}: error {}, the TLS certificate is trusted, but does not match the "
         "host name {} (use a host name that it lists, or tls=verify_ca to skip that check)",
         server_.format_address(), CR_SSL_CONNECTION_ERROR, quote_excerpt(server_.host));
  }
  const std::string cause =
      verification_result_ == X509_V_OK
          ? std::string{failure.cause()}
          : fmt::format("cannot connect to {}: error {}, TLS certificate verification failed: {}",
                        server_.format_address(), CR_SSL_CONNECTION_ERROR,
                        X509_verify_cert_error_string(verification_result_));
  fail(errc::access_denied, "{} ({}; tls=off allows plaintext)", cause,
       server_.tls_ca.empty() ? "tls_ca=FILE names the authority to trust"
                              : "the trusted authority is tls_ca=" + quote_excerpt(server_.tls_ca));
}

void tls_verifier::require_encryption() const {
  // 3.4 never uses TLS on a Unix socket.
  if (server_.tls == tls_mode::off || !server_.socket.empty()) return;
  if (mysql_get_ssl_cipher(handle_) != nullptr) return;
  fail(errc::access_denied, "{} offers no TLS (tls=off allows plaintext)",
       server_.format_address());
}

}  // namespace trestle::mysql
