#include <fmt/format.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "backends/mysql/settings.hpp"
#include "support/fails.hpp"
#include "support/private_server.hpp"
#include "support/sql.hpp"
#include "support/tcp_relay.hpp"
#include "trestle/database.hpp"

namespace trestle::testing {
namespace {

mysql::tls_mode get_tls_mode(std::string_view host, std::string_view parameters = {}) {
  url parsed{fmt::format("mysql://{}/db{}", host, parameters)};
  return mysql::settings{parsed}.tls;
}

TEST(mysql_url, tls_is_the_default_except_on_loopback) {
  using enum mysql::tls_mode;
  for (const char* host : {"db.example", "10.0.0.1", "127.0.0.1.example", "[2001:db8::1]"}) {
    EXPECT_EQ(get_tls_mode(host), verify) << host;
    EXPECT_EQ(get_tls_mode(host, "?tls=off"), off) << host;
  }
  for (const char* host : {"localhost", "127.0.0.1", "127.8.8.8", "[::1]"}) {
    EXPECT_EQ(get_tls_mode(host), off) << host;
    EXPECT_EQ(get_tls_mode(host, "?tls_ca=ca.pem"), verify) << host;
    EXPECT_EQ(get_tls_mode(host, "?tls=verify_ca&tls_ca=ca.pem"), verify_ca) << host;
  }
}

TEST(mysql_url, invalid_parameters_are_named) {
  EXPECT_FAILS(open("mysql://localhost"), invalid_argument, "/database");
  EXPECT_FAILS(open("mysql:db"), invalid_argument, "mysql://");
  EXPECT_FAILS(open("mysql://localhost/db?tls=maybe"), invalid_argument,
               "verify, verify_ca or off");
  EXPECT_FAILS(open("mysql://localhost/db?tls=verify_ca"), invalid_argument, "requires tls_ca");
  EXPECT_FAILS(open("mysql://localhost/db?tls=off&tls_ca=x"), invalid_argument, "contradicts");
  EXPECT_FAILS(open("mysql://localhost/db?tls_key=x"), invalid_argument, "tls_cert");
  EXPECT_FAILS(open("mysql://localhost:1/db?socket=x"), invalid_argument, "socket");
  EXPECT_FAILS(open("mysql://localhost/db?timeout=0s"), invalid_argument, "timeout");
}

struct self_signed_certificate {
  self_signed_certificate(const temporary_directory& directory, const std::string& name)
      : file{directory.path() / make_unique_name("certificate")}, key{file + ".key"} {
    process openssl{{"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                     "ec_paramgen_curve:P-256", "-nodes", "-days", "1", "-subj", "/CN=" + name,
                     "-addext", "subjectAltName=DNS:" + name, "-keyout", key, "-out", file},
                    directory.path() / "log"};
    EXPECT_EQ(openssl.wait(), 0);
  }

  std::string file;
  std::string key;
};

std::string read_cipher(const std::string& location) {
  std::string cipher;
  open_sql(location)->read_latest({}, [&](sql::session& reader) {
    reader.query("SHOW SESSION STATUS LIKE 'Ssl_cipher'", {}, [&](const sql::row& row) {
      cipher = row.bytes(1);
      return false;
    });
  });
  return cipher;
}

class mysql_tls : public ::testing::TestWithParam<backend> {
 protected:
  /// A loopback address in a spelling that is treated as remote.
  static constexpr std::string_view remote_host = "127.1";

  static std::string get_url(const private_server& server, std::string_view host) {
    return server.url_at(fmt::format("{}:{}", host, server.port()));
  }

  temporary_directory directory;
  self_signed_certificate trusted{directory, "localhost"};
  self_signed_certificate untrusted{directory, "localhost"};
};

TEST_P(mysql_tls, verifies_the_authority_and_the_host_name_for_every_address) {
  const self_signed_certificate client{directory, "client"};
  const private_server server{
      GetParam(),
      {"--ssl-cert=" + trusted.file, "--ssl-key=" + trusted.key, "--ssl-ca=" + client.file}};
  const std::string named_url = get_url(server, "localhost");
  const std::string verified_url = named_url + "?tls_ca=" + trusted.file;
  EXPECT_NE(read_cipher(verified_url), "");

  for (const std::string_view host : {std::string_view{"localhost"}, {"127.0.0.1"}, remote_host}) {
    SCOPED_TRACE(host);
    const std::string base = get_url(server, host);
    EXPECT_FAILS(read_cipher(base + "?tls=verify"), access_denied, "certificate", "tls_ca=FILE");
    EXPECT_FAILS(read_cipher(base + "?tls_ca=" + untrusted.file), access_denied, "certificate");
    EXPECT_FAILS(read_cipher(base + "?tls=verify_ca&tls_ca=" + untrusted.file), access_denied,
                 "certificate");
    EXPECT_NE(read_cipher(base + "?tls=verify_ca&tls_ca=" + trusted.file), "");
    EXPECT_EQ(read_cipher(base + "?tls=off"), "");
    if (host == "localhost") continue;
    EXPECT_FAILS(read_cipher(base + "?tls_ca=" + trusted.file), access_denied,
                 "does not match the host name", host, "tls=verify_ca");
  }

  // Without tls_ca, the system's authorities are trusted.
  setenv("SSL_CERT_FILE", trusted.file.c_str(), 1);
  EXPECT_NE(read_cipher(named_url + "?tls=verify"), "");
  unsetenv("SSL_CERT_FILE");

  // Both kinds of timeout apply to an encrypted connection.
  const auto db = open_sql(verified_url + "&timeout=2s");
  EXPECT_FAILS(db->write_one({}, "DO SLEEP(30)", {}), outcome_unknown);
  EXPECT_FAILS(
      db->write_one({.deadline = make_deadline(std::chrono::seconds{1})}, "DO SLEEP(30)", {}),
      outcome_unknown, "deadline");

  execute_sql(*open_sql(named_url), "ALTER USER CURRENT_USER() REQUIRE X509");
  EXPECT_FAILS(read_cipher(verified_url), access_denied);
  EXPECT_NE(read_cipher(verified_url + "&tls_cert=" + client.file + "&tls_key=" + client.key), "");
}

TEST_P(mysql_tls, a_server_without_tls_is_refused_before_any_credential_is_sent) {
  const private_server server{GetParam(),
                              {GetParam() == backend::mysql ? "--tls-version=" : "--skip-ssl"}};
  EXPECT_FAILS(read_cipher(get_url(server, remote_host)), access_denied, "tls=off");
  std::atomic<std::size_t> sent_size = 0;
  {
    const tcp_relay relay{server.port(), [&](sender source, const std::string& chunk) {
                            if (source == sender::client) sent_size += chunk.size();
                            return true;
                          }};
    for (const char* mode : {"verify", "verify_ca"}) {
      EXPECT_FAILS(read_cipher(fmt::format("{}?tls={}&tls_ca={}", relay.reroute(server.url()), mode,
                                           trusted.file)),
                   access_denied, "tls=off");
    }
  }
  EXPECT_EQ(sent_size, 0);
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(mysql_tls);
INSTANTIATE_TEST_SUITE_P(servers, mysql_tls, ::testing::ValuesIn(get_sql_servers()),
                         get_backend_suffix);

/// Only MySQL generates its certificate in every supported version.
class mysql_generated_certificate : public ::testing::TestWithParam<backend> {};

TEST_P(mysql_generated_certificate, is_accepted_by_verify_ca) {
  const private_server server{GetParam(), {"--require-secure-transport=ON"}};
  const std::string authority = "tls_ca=" + (server.get_data_directory() / "ca.pem").string();
  EXPECT_FAILS(read_cipher(server.url()), access_denied);
  EXPECT_FAILS(read_cipher(server.url(authority)), access_denied, "does not match the host name",
               "127.0.0.1", "tls=verify_ca");
  EXPECT_NE(read_cipher(server.url(authority + "&tls=verify_ca")), "");
}

std::vector<backend> get_mysql_servers() {
  std::vector<backend> servers = get_sql_servers();
  std::erase(servers, backend::mariadb);
  return servers;
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(mysql_generated_certificate);
INSTANTIATE_TEST_SUITE_P(servers, mysql_generated_certificate,
                         ::testing::ValuesIn(get_mysql_servers()), get_backend_suffix);

}  // namespace
}  // namespace trestle::testing
