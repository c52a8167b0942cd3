#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <limits>
#include <string>
#include <tuple>
#include <vector>

#include "support/backends.hpp"
#include "support/fails.hpp"
#include "support/process.hpp"
#include "support/sql.hpp"
#include "support/test_thread.hpp"
#include "trestle/database.hpp"

namespace trestle::testing {
namespace {

template <class... Values>
std::array<sql::parameter, sizeof...(Values)> make_parameters(const Values&... values) {
  return {sql::parameter{values}...};
}

void create_notes(sql::database& target) {
  execute_sql(target, "CREATE TABLE IF NOT EXISTS notes (n BIGINT PRIMARY KEY, body LONGBLOB)");
}

const child_program concurrent_inserter{"concurrent_inserter", [](const arguments& input) {
                                          const auto db = open_sql(input[0]);
                                          create_notes(*db);
                                          for (int round = 0; round < 50; ++round) {
                                            execute_sql(
                                                *db, "INSERT INTO notes VALUES (?, NULL)",
                                                make_parameters(std::stoi(input[1]) * 100 + round));
                                          }
                                        }};

class session : public ::testing::TestWithParam<backend> {
 protected:
  session() { create_notes(*db); }
  [[nodiscard]] std::string count_rows() const {
    return query_text(*db, "SELECT count(*) FROM notes");
  }

  temporary_database storage{GetParam()};
  std::shared_ptr<sql::database> db = open_sql(storage.url());
};

TEST_P(session, parameters_keep_every_byte) {
  std::string every_byte;
  for (int byte = 0; byte < 256; ++byte) every_byte += {static_cast<char>(byte), '\'', '\\'};
  const std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
  for (const std::string& body :
       {every_byte, std::string{}, std::string{"?'; DROP TABLE notes; -- \\"}}) {
    execute_sql(*db, "REPLACE INTO notes VALUES (?, ?)", make_parameters(lowest, body));
    EXPECT_EQ(query_text(*db, "SELECT body FROM notes WHERE n = ? AND '?' <> ''",
                         make_parameters(lowest)),
              body);
  }
  execute_sql(*db, "UPDATE notes SET body = ?", make_parameters(std::string_view{}));
  EXPECT_EQ(query_text(*db, "SELECT body FROM notes"), "");
  execute_sql(*db, "UPDATE notes SET body = ?", make_parameters(std::monostate{}));
  EXPECT_EQ(query_text(*db, "SELECT body FROM notes"), "NULL");
  EXPECT_FAILS(query_text(*db, "SELECT ?, ?", make_parameters(1)), invalid_argument, "2 parameters",
               "given 1");
}

TEST_P(session, an_update_counts_the_rows_that_it_matched) {
  EXPECT_EQ(execute_sql(*db, "INSERT INTO notes VALUES (1, NULL), (2, NULL)").rows, 2);
  EXPECT_EQ(execute_sql(*db, "UPDATE notes SET body = NULL").rows, 2);
  EXPECT_EQ(execute_sql(*db, "DELETE FROM notes WHERE n = 3").rows, 0);
}

TEST_P(session, deferred_statements_run_in_order_and_actions_follow_the_commit) {
  std::string seen_after_commit;
  db->write({}, [&](sql::session& writer) {
    writer.defer("INSERT INTO notes VALUES (1, NULL)");
    writer.after_commit([&] { seen_after_commit = count_rows(); });
    EXPECT_EQ(query_text(writer, "SELECT count(*) FROM notes"), "1");
    writer.defer("INSERT INTO notes VALUES (2, NULL)");
  });
  EXPECT_EQ(seen_after_commit, "2");
}

TEST_P(session, a_failure_rolls_back_the_whole_write) {
  bool has_run_action = false;
  const auto duplicate = [&](sql::session& writer) {
    writer.after_commit([&] { has_run_action = true; });
    writer.execute("INSERT INTO notes VALUES (1, NULL)");
    writer.defer("INSERT INTO notes VALUES (1, NULL)");
  };
  EXPECT_FAILS(db->write({}, duplicate), storage);
  EXPECT_EQ(count_rows(), "0");
  execute_sql(*db, "INSERT INTO notes VALUES (1, NULL)");
  EXPECT_FALSE(has_run_action);
}

TEST_P(session, concurrent_writes_commit_roll_back_or_fail_independently) {
  std::atomic<int> actions = 0;
  std::vector<test_thread> threads;
  threads.reserve(40);
  for (int thread = 0; thread < 40; ++thread) {
    threads.emplace_back([&, thread] {
      for (int n = thread * 10; n < thread * 10 + 10; ++n) {
        const auto body = [&](sql::session& writer) {
          writer.execute("INSERT INTO notes VALUES (?, NULL)", make_parameters(n));
          writer.after_commit([&] { ++actions; });
          if (n % 4 == 1) throw error{errc::invalid_data, "odd"};
          return n % 4 == 3 ? sql::transaction_end::rollback : sql::transaction_end::commit;
        };
        if (n % 4 == 1) {
          EXPECT_FAILS(db->run_transaction({}, body), invalid_data, "odd");
        } else {
          EXPECT_EQ(db->run_transaction({}, body) == sql::transaction_end::commit, n % 2 == 0);
        }
      }
    });
  }
  threads.clear();
  EXPECT_EQ(count_rows(), "200");
  EXPECT_EQ(query_text(*db, "SELECT sum(n % 2) FROM notes"), "0");
  EXPECT_EQ(actions, 200);
}

TEST_P(session, a_requested_rollback_discards_statements_and_actions) {
  for (const bool has_executed : {false, true}) {
    const auto end = db->run_transaction({}, [&](sql::session& writer) {
      if (has_executed) writer.execute("INSERT INTO notes VALUES (1, NULL)");
      writer.defer("INSERT INTO notes VALUES (2, NULL)");
      writer.after_commit([] { FAIL(); });
      return sql::transaction_end::rollback;
    });
    EXPECT_EQ(end, sql::transaction_end::rollback);
  }
  execute_sql(*db, "INSERT INTO notes VALUES (3, NULL)");
  EXPECT_EQ(query_text(*db, "SELECT sum(n) FROM notes"), "3");
}

TEST_P(session, a_read_sees_one_snapshot) {
  db->read({}, [&](sql::session& reader) {
    EXPECT_EQ(query_text(reader, "SELECT count(*) FROM notes"), "0");
    execute_sql(*db, "INSERT INTO notes VALUES (1, NULL)");
    EXPECT_EQ(query_text(reader, "SELECT count(*) FROM notes"), "0");
  });
  EXPECT_EQ(count_rows(), "1");
}

TEST_P(session, a_query_can_end_before_its_last_row) {
  execute_sql(*db, "INSERT INTO notes VALUES (1, NULL), (2, NULL), (3, NULL)");
  int visit_count = 0;
  db->read({}, [&](sql::session& reader) {
    reader.query("SELECT n FROM notes", {}, [&](const sql::row&) { return ++visit_count < 2; });
    const auto throw_on_row = [](const sql::row&) -> bool {
      throw error{errc::invalid_data, "no"};
    };
    EXPECT_FAILS(reader.query("SELECT n FROM notes", {}, throw_on_row), invalid_data);
    EXPECT_EQ(query_text(reader, "SELECT count(*) FROM notes"), "3");
  });
  EXPECT_EQ(visit_count, 2);
}

TEST_P(session, missing_table_is_reported) {
  EXPECT_FAILS(query_text(*db, "SELECT 1 FROM absent"), no_such_table, "absent");
}

TEST_P(session, processes_can_open_a_new_database_concurrently) {
  const temporary_database new_storage{GetParam()};
  std::vector<process> children;
  children.reserve(6);
  for (int n = 0; n < 6; ++n)
    children.push_back(concurrent_inserter.start({new_storage.url(), std::to_string(n)}));
  for (process& child : children) EXPECT_EQ(child.wait(), 0);
  EXPECT_EQ(query_text(*open_sql(new_storage.url()), "SELECT count(*) FROM notes"), "300");
}

TEST_P(session, use_after_fork_is_refused_and_does_not_affect_the_parent) {
  const pid_t child = fork();
  if (child == 0) {
    bool refused = check_failure([&] { std::ignore = count_rows(); }, errc::unsupported, {"fork"});
    if (GetParam() == backend::sqlite) {
      refused &=
          check_failure([&] { std::ignore = open(storage.url()); }, errc::unsupported, {"fork"});
    }
    db.reset();
    _exit(refused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(count_rows(), "0");
}

TEST_P(session, invalid_parameters_are_named) {
  EXPECT_FAILS(open(storage.url("table_prefix=a;b")), invalid_argument, "table_prefix");
  EXPECT_FAILS(open(storage.url("wake=often")), invalid_argument, "wake");
  EXPECT_FAILS(open(storage.url("recheck=0s")), invalid_argument, "recheck");
  EXPECT_FAILS(open(storage.url("pool=3")), invalid_argument, "\"pool\"", "pool_size");
}

INSTANTIATE_TEST_SUITE_P(backends, session, ::testing::ValuesIn(get_sql_backends()),
                         get_backend_suffix);

}  // namespace
}  // namespace trestle::testing
