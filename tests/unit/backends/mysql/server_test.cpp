#include <fmt/format.h>
#include <gtest/gtest.h>

#include <fstream>
#include <string>
#include <vector>

#include "support/fails.hpp"
#include "support/private_server.hpp"
#include "support/sql.hpp"
#include "support/test_thread.hpp"

namespace trestle::testing {
namespace {

class mysql_server : public ::testing::TestWithParam<backend> {};

TEST_P(mysql_server, session_settings_override_the_servers_defaults) {
  const private_server server{GetParam(),
                              {"--local-infile=1", "--sql-mode=NO_BACKSLASH_ESCAPES",
                               "--autocommit=0", "--init-connect=SET NAMES gbk"}};
  const auto db = open_sql(server.url_at("localhost") + "?socket=" + server.socket());
  execute_sql(*db, "CREATE TABLE t (body BLOB)");
  const temporary_directory directory;
  const std::string local_file = directory.path() / "local_file";
  std::ofstream{local_file} << "text\n";
  EXPECT_THROW(execute_sql(*db, "LOAD DATA LOCAL INFILE '" + local_file + "' INTO TABLE t"), error);
  const std::vector<sql::parameter> body{"\xbf\\'\xbf'\\"};
  execute_sql(*db, "INSERT INTO t VALUES (?)", body);
  EXPECT_EQ(query_text(*open_sql(server.url()), "SELECT group_concat(hex(body)) FROM t"),
            "BF5C27BF275C");
}

TEST_P(mysql_server, calls_are_retried_through_a_restart) {
  private_server server{GetParam()};
  const auto db = open_sql(server.url("connect_timeout=2min"));
  execute_sql(*db, "CREATE TABLE t AS SELECT 1 AS n");
  server.kill();
  EXPECT_FAILS(query_text(*open_sql(server.url("connect_timeout=50ms")), "SELECT 1"), unavailable,
               "cannot connect", std::to_string(server.port()));
  {
    const test_thread caller{[&] { EXPECT_NO_THROW(execute_sql(*db, "UPDATE t SET n = n + 1")); }};
    server.start();
  }
  EXPECT_EQ(query_text(*db, "SELECT n FROM t"), "2");
}

TEST_P(mysql_server, refusals_are_classified_as_unavailable_or_access_denied) {
  const bool mariadb = GetParam() == backend::mariadb;
  const private_server server{GetParam()};
  const auto admin = open_sql(server.url());
  const auto execute_as_admin = [&](const std::string& statements) {
    admin->read_latest({}, [&](sql::session& session) { session.execute(statements); });
  };
  const auto connect = [&] {
    return open_sql(
        fmt::format("mysql://app:one@127.0.0.1:{}/trestle?connect_timeout=300ms", server.port()));
  };
  const auto increment = [&] { execute_sql(*connect(), "UPDATE t SET n = n + 1"); };
  execute_as_admin("CREATE TABLE t AS SELECT 0 AS n");
  execute_as_admin("CREATE USER app IDENTIFIED BY 'one'");
  execute_as_admin("GRANT SELECT, UPDATE ON t TO app");

  for (const std::string& setting :
       mariadb ? arguments{"read_only", "tx_read_only"}
               : arguments{"read_only", "transaction_read_only", "offline_mode"}) {
    execute_as_admin("SET GLOBAL " + setting + " = ON");
    EXPECT_FAILS(increment(), unavailable) << setting;
    execute_as_admin("SET GLOBAL " + setting + " = OFF");
  }
  const std::string time_limit = mariadb ? "SET STATEMENT max_statement_time = 0.01 FOR SELECT"
                                         : "SELECT /*+ MAX_EXECUTION_TIME(10) */";
  EXPECT_FAILS(query_text(*admin, time_limit + " n FROM t WHERE SLEEP(n + 60)"), unavailable);
  {
    execute_as_admin("ALTER USER app WITH MAX_USER_CONNECTIONS 1");
    const auto holder = connect();
    execute_sql(*holder, "UPDATE t SET n = n + 1");
    EXPECT_FAILS(increment(), unavailable, "max_user_connections");
    execute_as_admin("ALTER USER app WITH MAX_USER_CONNECTIONS 0");
  }
  for (const std::string change : {"PASSWORD EXPIRE", "IDENTIFIED BY 'two'", "ACCOUNT LOCK"}) {
    execute_as_admin("ALTER USER app " + change);
    EXPECT_FAILS(increment(), access_denied) << change;
    execute_as_admin("ALTER USER app IDENTIFIED BY 'one' ACCOUNT UNLOCK");
  }
  increment();
  EXPECT_EQ(query_text(*admin, "SELECT n FROM t"), "2");
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(mysql_server);
INSTANTIATE_TEST_SUITE_P(servers, mysql_server, ::testing::ValuesIn(get_sql_servers()),
                         get_backend_suffix);

TEST(mysql_version, old_servers_are_refused) {
  for (const std::string version : {"10.5.27-MariaDB", "5.7.44"}) {
    const private_server server{backend::mariadb, {"--version=" + version}};
    EXPECT_FAILS(query_text(*open_sql(server.url()), "SELECT 1"), unsupported, version,
                 "MariaDB 10.6 or MySQL 8.0");
  }
}

}  // namespace
}  // namespace trestle::testing
