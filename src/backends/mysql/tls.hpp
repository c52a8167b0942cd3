#pragma once

#include "backends/mysql/settings.hpp"
#include "sql/server/server_error.hpp"

struct st_mysql;

namespace trestle::mysql {

/// Applies the TLS settings to one connection attempt, so that the server's certificate is verified
/// before any credential is sent. The series of Connector/C differ in what they verify by default.
class tls_verifier {
 public:
  /// Call before connecting. `server` and this object must outlive the attempt.
  tls_verifier(st_mysql* handle, const settings& server);
  tls_verifier(const tls_verifier&) = delete;
  tls_verifier& operator=(const tls_verifier&) = delete;
  ~tls_verifier() = default;

  /// Throws `errc::access_denied` if TLS caused `failure`, and a retry would fail too.
  void throw_if_rejected(const sql::server_error& failure) const;
  /// Call after connecting. Throws `errc::access_denied` if TLS is required and not in use.
  void require_encryption() const;

 private:
  struct library_session;

  static int verify_certificate(library_session* session, unsigned flags) noexcept;
  void set_trusted_authorities() const;
  void install_callback();

  st_mysql* handle_;
  const settings& server_;
  /// The X509_V_ code that `verify_certificate` found.
  long verification_result_ = 0;
};

}  // namespace trestle::mysql
