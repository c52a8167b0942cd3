#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "backends/sqlite/external_session.hpp"
#include "fixture.hpp"
#include "support/fails.hpp"
#include "support/process.hpp"
#include "support/sql.hpp"
#include "support/test_thread.hpp"
#include "trestle/condition.hpp"
#include "trestle/database.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

const child_program continuous_writer{
    "continuous_writer", [](const arguments& input) {
      const auto db = open_sql(input[0]);
      print_line("writing");
      while (true) db->write({}, [](sql::session&) { std::this_thread::sleep_for(20ms); });
    }};

const child_program incrementer{"incrementer", [](const arguments& input) {
                                  const auto db = open_sql(input[0]);
                                  for (int count = 1;; ++count) {
                                    execute_sql(*db, "UPDATE t SET n = n + 1");
                                    print_line(std::to_string(count));
                                  }
                                }};

TEST_F(sqlite_file, a_write_that_fills_the_disk_does_not_fail_its_group) {
  const auto db = open_sql(url);
  execute_sql(*db, "CREATE TABLE t (body)");
  execute_sql(*db, "PRAGMA max_page_count = 50");
  const test_thread large_writer{[&](const std::stop_token& stop) {
    do {
      EXPECT_FAILS(execute_sql(*db, "INSERT INTO t VALUES (zeroblob(1e6))"), storage, "full");
    } while (!stop.stop_requested());
  }};
  {
    const auto insert_rows = [&] {
      for (int count = 0; count < 100; ++count) execute_sql(*db, "INSERT INTO t VALUES (1)");
    };
    const test_thread first{insert_rows};
    const test_thread second{insert_rows};
  }
  EXPECT_EQ(query_text(*db, "SELECT count(*) FROM t"), "200");
}

TEST_F(sqlite_file, a_held_write_lock_fails_writes_after_busy_timeout_but_not_open) {
  const auto handle = open_external_handle();
  execute_script(handle.get(), "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE");
  const database db = open(url + "?busy_timeout=50ms");
  std::vector<test_thread> writers(4);
  for (auto& writer : writers) {
    writer = test_thread{[&] {
      EXPECT_FAILS(db.condition("c").notify_one(), contention, "locked", "busy_timeout");
    }};
  }
}

TEST_F(sqlite_file, a_process_that_writes_continuously_does_not_starve_others) {
  const auto db = open_sql(url);
  auto child = continuous_writer.start({url});
  ASSERT_EQ(child.read_line(), "writing");
  for (int count = 0; count < 10; ++count) {
    std::this_thread::sleep_for(5ms);
    EXPECT_NO_THROW(db->write({}, [](sql::session&) {}));
  }
}

TEST_F(sqlite_file, a_write_that_returned_survives_sigkill) {
  execute_sql(*open_sql(url), "CREATE TABLE t AS SELECT 0 AS n");
  auto child = incrementer.start({url});
  for (int count = 1; count <= 100; ++count) ASSERT_EQ(child.read_line(), std::to_string(count));
  child.kill();
  const auto db = open_sql(url);
  EXPECT_EQ(query_text(*db, "SELECT n >= 100 FROM t"), "1");
  EXPECT_EQ(query_text(*db, "PRAGMA integrity_check"), "ok");
}

TEST_F(sqlite_file, an_external_session_stays_in_the_applications_transaction) {
  const auto db = open_sql(url);
  execute_sql(*db, "CREATE TABLE t (n)");
  const auto handle = open_external_handle();
  sqlite::external_session external{handle.get()};
  EXPECT_FALSE(external.in_transaction());
  external.execute("BEGIN");
  external.defer("INSERT INTO t VALUES (1)");
  external.after_commit([] { FAIL(); });
  EXPECT_TRUE(external.in_transaction());
  external.execute("ROLLBACK");
  EXPECT_EQ(external.take_commit_actions().size(), 1);
  EXPECT_EQ(query_text(*db, "SELECT count(*) FROM t"), "0");
}

TEST(sqlite_memory, each_database_is_shared_by_its_threads_only) {
  const auto db = open_sql("sqlite::memory:");
  test_thread{[&] { execute_sql(*db, "CREATE TABLE t AS SELECT 5 AS n"); }}.join();
  EXPECT_EQ(query_text(*db, "SELECT n FROM t"), "5");
  EXPECT_FAILS(query_text(*open_sql("sqlite::memory:"), "SELECT n FROM t"), no_such_table);
  const auto write_nested = [&](sql::session&) { execute_sql(*db, "DELETE FROM t"); };
  EXPECT_FAILS(db->write({}, write_nested), invalid_argument, "inside another");
}

}  // namespace
}  // namespace trestle::testing
