#include <fmt/format.h>
#include <gtest/gtest.h>
#include <mysql.h>

#include <array>
#include <atomic>
#include <latch>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "backends/mysql/external_session.hpp"
#include "backends/mysql/settings.hpp"
#include "support/backends.hpp"
#include "support/fails.hpp"
#include "support/process.hpp"
#include "support/sql.hpp"
#include "support/test_thread.hpp"

namespace trestle::testing {
namespace {

class mysql_database : public ::testing::TestWithParam<backend> {
 protected:
  mysql_database() {
    execute_sql(*admin, "CREATE TABLE t (id INT PRIMARY KEY, n INT, body LONGBLOB)");
    execute_sql(*admin, "INSERT INTO t VALUES (1, 0, NULL), (2, 0, NULL)");
  }

  [[nodiscard]] std::string read_sum() const { return query_text(*admin, "SELECT sum(n) FROM t"); }

  /// Ends one of this test's own connections, as a server does with idle ones.
  void disconnect(const std::string& id) const {
    execute_sql(*admin, "KILL CONNECTION " + id);
    const std::string count_query =
        "SELECT count(*) FROM information_schema.processlist WHERE id = " + id;
    ASSERT_TRUE(wait_until([&] { return query_text(*admin, count_query) == "0"; }));
  }

  temporary_database storage{GetParam()};
  std::shared_ptr<sql::database> admin = open_sql(storage.url());
  std::shared_ptr<sql::database> db = open_sql(storage.url());
};

TEST_P(mysql_database, detects_the_server_kind) {
  db->read_latest({}, [](sql::session& reader) {
    EXPECT_EQ(mysql::as_mysql_session(reader).get_server_kind(), GetParam() == backend::mysql
                                                                     ? mysql::server_kind::mysql
                                                                     : mysql::server_kind::mariadb);
  });
}

TEST_P(mysql_database, session_locks_are_released_if_the_body_throws) {
  const std::string acquire = fmt::format("SELECT GET_LOCK('{}', 10)", make_unique_name("lock"));
  const auto body = [&](sql::session& writer) {
    EXPECT_EQ(query_text(writer, acquire), "1");
    writer.execute("DELETE FROM absent");
  };
  EXPECT_FAILS(db->write_with_session_locks({}, body), no_such_table, "error 1146");
  EXPECT_EQ(query_text(*admin, acquire), "1");
}

TEST_P(mysql_database, a_deadlock_is_retried_even_if_the_body_catches_it) {
  std::latch both_hold_a_row{2};
  std::atomic<int> attempt_count = 0;
  const auto update_in_order = [&](int first, int second) {
    bool retry = false;
    db->write({}, [&](sql::session& writer) {
      ++attempt_count;
      writer.execute(fmt::format("UPDATE t SET n = n + 1 WHERE id = {}", first));
      if (!std::exchange(retry, true)) both_hold_a_row.arrive_and_wait();
      std::ignore = check_failure(
          [&] { writer.execute(fmt::format("UPDATE t SET n = n + 1 WHERE id = {}", second)); },
          errc::contention);
    });
  };
  {
    const test_thread other{update_in_order, 1, 2};
    update_in_order(2, 1);
  }
  EXPECT_GE(attempt_count, 3);
  EXPECT_EQ(read_sum(), "4");
}

TEST_P(mysql_database, a_stale_pooled_connection_is_replaced_before_a_write) {
  disconnect(query_text(*db, "SELECT CONNECTION_ID()"));
  execute_sql(*db, "UPDATE t SET n = n + 1 WHERE id = 1");
  EXPECT_EQ(read_sum(), "1");
}

TEST_P(mysql_database, a_connection_lost_before_the_commit_is_retried) {
  int attempt_count = 0;
  db->write({}, [&](sql::session& writer) {
    writer.execute("UPDATE t SET n = n + 1 WHERE id = 1");
    if (++attempt_count == 1) writer.execute("KILL CONNECTION CONNECTION_ID()");
    if (attempt_count == 2) disconnect(query_text(writer, "SELECT CONNECTION_ID()"));
  });
  EXPECT_EQ(attempt_count, 3);
  EXPECT_EQ(read_sum(), "1");
}

TEST_P(mysql_database, a_lost_response_to_a_commit_is_an_unknown_outcome) {
  int attempt_count = 0;
  const auto body = [&](sql::session& writer) {
    ++attempt_count;
    writer.defer("UPDATE t SET n = n + 1 WHERE id = 1");
    writer.defer("DO SLEEP(3)");
  };
  EXPECT_THROW(open_sql(storage.url("timeout=2s"))->write({}, body), outcome_unknown);
  EXPECT_EQ(attempt_count, 1);
}

TEST_P(mysql_database, a_last_query_sees_its_write_and_commits_it_unless_it_fails) {
  std::int64_t read_value = 0;
  const auto increment_then_query = [&](std::string_view last) {
    db->write({}, [&](sql::session& writer) {
      writer.defer("UPDATE t SET n = n + 1 WHERE id = 1");
      mysql::as_mysql_session(writer).query_last(last, [&](const sql::row& found) {
        read_value = found.integer(0);
        return true;
      });
    });
  };
  increment_then_query("SELECT n FROM t WHERE id = 1");
  EXPECT_EQ(read_value, 1);
  EXPECT_FAILS(increment_then_query("SELECT n FROM absent"), no_such_table);
  EXPECT_EQ(read_sum(), "1");
}

TEST_P(mysql_database, a_row_that_stays_locked_is_contention) {
  const auto short_timeout_db = open_sql(storage.url("timeout=3s"));
  db->write({}, [&](sql::session& writer) {
    writer.execute("UPDATE t SET n = 1 WHERE id = 1");
    EXPECT_FAILS(execute_sql(*short_timeout_db, "UPDATE t SET n = 5 WHERE id = 1"), contention);
  });
  EXPECT_EQ(read_sum(), "1");
}

TEST_P(mysql_database, the_pool_is_bounded) {
  const auto small_pool_db = open_sql(storage.url("pool_size=2"));
  std::vector<test_thread> threads(20);
  for (auto& thread : threads) {
    thread = test_thread{[&] {
      for (int n = 0; n < 10; ++n)
        execute_sql(*small_pool_db, "INSERT IGNORE INTO t VALUES (100 + CONNECTION_ID(), 1, NULL)");
    }};
  }
  threads.clear();
  EXPECT_LE(std::stoi(read_sum()), 2);
}

TEST_P(mysql_database, an_autocommit_write_bypasses_a_full_pool_and_holds_no_locks) {
  const auto small_pool_db = open_sql(storage.url("pool_size=1&timeout=10min"));
  small_pool_db->read({}, [&](sql::session& /*holder*/) {
    small_pool_db->write_autocommit({.deadline = make_deadline(std::chrono::seconds{10})},
                                    [&](sql::session& writer) {
                                      writer.execute("UPDATE t SET n = 1 WHERE id = 1");
                                      EXPECT_EQ(read_sum(), "1");
                                    });
  });
}

TEST_P(mysql_database, only_a_statement_above_the_packet_limit_is_refused) {
  const std::string connection = query_text(*db, "SELECT CONNECTION_ID()");
  const std::string body(std::stoul(query_text(*db, "SELECT @@max_allowed_packet")), 'x');
  EXPECT_FAILS(execute_sql(*db, "UPDATE t SET body = ?", std::array<sql::parameter, 1>{body}),
               invalid_argument, "max_allowed_packet");
  db->write({}, [&](sql::session& writer) {
    const std::array<sql::parameter, 1> half{std::string_view{body}.substr(body.size() / 2)};
    writer.defer("UPDATE t SET n = length(?) WHERE id = 1", half);
    writer.defer("UPDATE t SET n = length(?) WHERE id = 2", half);
  });
  EXPECT_EQ(read_sum(), std::to_string(body.size()));
  EXPECT_EQ(query_text(*db, "SELECT CONNECTION_ID()"), connection);
}

TEST_P(mysql_database, refusals_are_explained_without_the_password) {
  url parsed{storage.url()};
  const auto connect = [&](std::string_view password, std::string_view schema) {
    std::ignore = query_text(*open_sql(fmt::format("mysql://{}:{}@{}:{}/{}", parsed.user, password,
                                                   parsed.host, *parsed.port, schema)),
                             "SELECT 1");
  };
  EXPECT_FAILS(connect("hunter2", "trestle"), access_denied, "127.0.0.1", "denied");
  EXPECT_FALSE(
      check_failure([&] { connect("hunter2", "trestle"); }, errc::access_denied, {"hunter2"}));
  EXPECT_FAILS(connect(parsed.password, "absent"), invalid_argument, "absent");
}

TEST_P(mysql_database, an_external_session_depends_on_no_connection_setting) {
  url parsed{storage.url()};
  const mysql::settings server{parsed};
  const std::shared_ptr<MYSQL> handle{mysql_init(nullptr), mysql_close};
  EXPECT_FAILS(mysql::external_session{handle.get()}, invalid_argument, "not connected");
  ASSERT_TRUE(mysql_real_connect(handle.get(), server.host.c_str(), server.user.c_str(),
                                 server.password.c_str(), server.schema.c_str(), server.port,
                                 nullptr, 0));
  mysql::external_session external{handle.get()};
  external.execute("SET NAMES gbk, sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'");
  EXPECT_FALSE(external.in_transaction());
  external.execute("BEGIN");
  EXPECT_TRUE(external.in_transaction());
  const std::string body = "\xbf\\'\xbf'\\" + std::string(20'000, '\0');
  external.defer("UPDATE t SET n = 1, body = ?", std::array<sql::parameter, 1>{body});
  EXPECT_EQ(external.execute("UPDATE t SET n = 2").rows, 2);
  EXPECT_EQ(query_text(external, "SELECT body FROM t"), body);
  external.execute("ROLLBACK");
  EXPECT_EQ(read_sum(), "0");
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(mysql_database);
INSTANTIATE_TEST_SUITE_P(servers, mysql_database, ::testing::ValuesIn(get_sql_servers()),
                         get_backend_suffix);

}  // namespace
}  // namespace trestle::testing
