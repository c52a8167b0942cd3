// The real jobs tables, with a second version that adds a column and an index and backfills them.
#include "sql/migrations.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>
#include <functional>
#include <ranges>
#include <thread>
#include <utility>

#include "sql/jobs/store.hpp"
#include "support/backends.hpp"
#include "support/fails.hpp"
#include "support/process.hpp"
#include "unit/sql/storage.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

sql::migrator make_migrator(const sql::storage& source, int version) {
  const std::string jobs = source.table_prefix + "jobs";
  sql::table_group group{"jobs:" + jobs, make_job_driver(source)->get_migrations()};
  if (version == 2) {
    // No statement is idempotent.
    group.migrations.push_back(
        {.version = 2,
         .schema_changes =
             {{fmt::format("ALTER TABLE {} ADD COLUMN payload_size INT NOT NULL DEFAULT 0", jobs),
               jobs, "payload_size"},
              {.statement = fmt::format("CREATE INDEX {0}_by_size ON {0} (payload_size)", jobs),
               .table = jobs,
               .index = jobs + "_by_size"}},
         .data_changes = {
             fmt::format("UPDATE {} SET payload_size = payload_size + LENGTH(payload)", jobs)}});
  }
  return {source.dialect, source.table_prefix, std::move(group)};
}

/// Calls a hook after each statement that may write.
class intercepting_database final : public sql::database {
 public:
  intercepting_database(sql::database& real, std::function<void()> hook)
      : real_{real}, hook_{std::move(hook)} {}

  void read(const ports::call_context& context, work body) override { real_.read(context, body); }
  void read_latest(const ports::call_context& context, work body) override {
    real_.read_latest(context, body);
  }
  sql::transaction_end run_transaction(const ports::call_context& context,
                                       transaction_body body) override {
    return real_.run_transaction(context, body);
  }
  void write_with_session_locks(const ports::call_context& context, work body) override {
    real_.write_with_session_locks(context, [&](sql::session& real) {
      intercepting_session session{real, hook_};
      body(session);
    });
  }

 private:
  class intercepting_session final : public sql::session {
   public:
    intercepting_session(sql::session& real, const std::function<void()>& hook)
        : real_{real}, hook_{hook} {}

    sql::effect execute(std::string_view statement, sql::parameters values) override {
      const sql::effect result = real_.execute(statement, values);
      hook_();
      return result;
    }
    void defer(std::string_view statement, sql::parameters values) override {
      execute(statement, values);
    }
    void query(std::string_view statement, sql::parameters values,
               detail::function_ref<bool(const sql::row&)> visit) override {
      real_.query(statement, values, visit);
    }
    void after_commit(std::function<void()> action) override {
      real_.after_commit(std::move(action));
    }

   private:
    sql::session& real_;
    const std::function<void()>& hook_;
  };

  sql::database& real_;
  std::function<void()> hook_;
};

/// Takes a URL, a table prefix, and the number of statements after which it kills itself.
const child_program migrating_process{
    "migrating_process", [](const arguments& given) {
      const sql::storage source = open_storage(given[0], given[1]);
      int remaining_count = std::stoi(given[2]);
      intercepting_database target{*source.database, [&] {
                                     if (--remaining_count == 0) std::ignore = std::raise(SIGKILL);
                                     std::this_thread::sleep_for(10ms);  // Widens each race.
                                   }};
      make_migrator(source, 2).migrate({}, target);
    }};

class migrations : public ::testing::TestWithParam<backend> {
 protected:
  static void create_version_1(const sql::storage& source) {
    const std::array jobs{ports::new_job{.payload = "abc"}, ports::new_job{.payload = "defg"}};
    sql::jobs::store{make_job_driver(source)}.push({}, {"mail"}, "producer", jobs);
  }

  static std::string read_version(const sql::storage& source) {
    const std::string name = fmt::format("jobs:{}jobs", source.table_prefix);
    return query_text(
        *source.database,
        fmt::format("SELECT version FROM {}versions WHERE name = ?", source.table_prefix),
        std::array<sql::parameter, 1>{name});
  }

  static void expect_version_2(const sql::storage& source) {
    const std::string jobs = source.table_prefix + "jobs";
    const std::string hint =
        fmt::format(fmt::runtime(source.dialect.is_server ? "FORCE INDEX ({}_by_size)"
                                                          : "INDEXED BY {}_by_size"),
                    jobs);
    EXPECT_EQ(read_version(source), "2");
    EXPECT_EQ(query_text(*source.database,
                         fmt::format("SELECT SUM(payload_size) FROM {} {} WHERE payload_size > 0",
                                     jobs, hint)),
              "7");
  }

  /// The statements of the printed script, from the heading of `version` on.
  [[nodiscard]] std::vector<std::string> get_printed_statements(int version) const {
    const std::string script = make_migrator(storage, 2).get_script();
    const std::string heading = fmt::format("-- jobs:trestle_jobs, version {}\n", version);
    auto statements = std::string_view{script}.substr(script.find(heading)) |
                      std::views::split(std::string_view{";\n"}) |
                      std::ranges::to<std::vector<std::string>>();
    statements.pop_back();
    return statements;
  }

  void run_by_hand(std::span<const std::string> statements) const {
    for (const std::string& statement : statements) db.write_one({}, statement, {});
  }

  temporary_database temporary{GetParam()};
  sql::storage storage = open_storage(temporary.url());
  sql::database& db = *storage.database;
};
INSTANTIATE_TEST_SUITE_P(backends, migrations, ::testing::ValuesIn(get_sql_backends()),
                         get_backend_suffix);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(migrations);

class server_migrations : public migrations {};
INSTANTIATE_TEST_SUITE_P(backends, server_migrations, ::testing::ValuesIn(get_sql_servers()),
                         get_backend_suffix);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(server_migrations);

TEST_P(migrations, older_version_is_migrated_once_and_newer_version_is_refused) {
  create_version_1(storage);
  EXPECT_EQ(read_version(storage), "1");
  make_migrator(storage, 2).migrate({}, db);
  make_migrator(storage, 2).migrate({}, db);
  expect_version_2(storage);

  EXPECT_FAILS(make_migrator(storage, 1).migrate({}, db), unsupported, "jobs:trestle_jobs",
               "version 2");
  EXPECT_FAILS(make_migrator(storage, 1).has_tables({}, db), unsupported, "version 2");
  create_version_1(open_storage(temporary.url(), "other_"));
}

TEST_P(migrations, has_tables_neither_creates_nor_migrates) {
  EXPECT_FALSE(make_migrator(storage, 1).has_tables({}, db));
  EXPECT_FAILS(query_text(db, "SELECT 1 FROM trestle_jobs"), no_such_table);
  create_version_1(storage);
  EXPECT_TRUE(make_migrator(storage, 1).has_tables({}, db));
  EXPECT_FAILS(make_migrator(storage, 2).has_tables({}, db), unsupported, "from version 1 to 2");
  EXPECT_EQ(read_version(storage), "1");

  db.write_one({}, "DELETE FROM trestle_versions", {});
  EXPECT_TRUE(make_migrator(storage, 1).has_tables({}, db));
}

TEST_P(migrations, racing_processes_apply_each_migration_once) {
  const auto race = [&](const std::string& table_prefix) {
    std::vector<process> children;
    children.reserve(4);
    for (int index = 0; index < 4; ++index) {
      children.push_back(migrating_process.start({temporary.url(), table_prefix, "-1"}));
    }
    for (process& child : children) EXPECT_EQ(child.wait(), 0);
  };
  race("empty_");
  EXPECT_EQ(read_version(open_storage(temporary.url(), "empty_")), "2");
  create_version_1(storage);
  race("trestle_");
  expect_version_2(storage);
}

TEST_P(migrations, migration_completes_after_a_process_is_killed_at_any_statement) {
  int statement_count = 0;
  for (int status = -1; status != 0;) {
    const std::string table_prefix = fmt::format("killed{}_", ++statement_count);
    SCOPED_TRACE(table_prefix);
    const sql::storage source = open_storage(temporary.url(), table_prefix);
    create_version_1(source);
    status =
        migrating_process.start({temporary.url(), table_prefix, std::to_string(statement_count)})
            .wait();
    ASSERT_THAT(status, ::testing::AnyOf(0, 128 + SIGKILL));
    make_migrator(source, 2).migrate({}, db);
    expect_version_2(source);
  }
  EXPECT_GT(statement_count, 4);
}

TEST_P(migrations, creation_completes_after_a_process_is_killed) {
  EXPECT_EQ(migrating_process.start({temporary.url(), "trestle_", "2"}).wait(), 128 + SIGKILL);
  create_version_1(storage);
  make_migrator(storage, 2).migrate({}, db);
  expect_version_2(storage);
}

TEST_P(migrations, failed_data_change_leaves_the_version_and_releases_the_lock) {
  create_version_1(storage);
  sql::table_group faulty{"jobs:trestle_jobs", make_job_driver(storage)->get_migrations()};
  faulty.migrations.push_back(
      {.version = 2, .data_changes = {"DELETE FROM trestle_jobs", "DELETE FROM missing"}});
  EXPECT_FAILS((sql::migrator{storage.dialect, "trestle_", faulty}.migrate({}, db)), no_such_table);
  EXPECT_EQ(read_version(storage), "1");
  make_migrator(storage, 2).migrate({}, *open_sql(temporary.url()));
  expect_version_2(storage);
}

TEST_P(migrations, migration_applied_by_hand_is_recognised) {
  create_version_1(storage);
  run_by_hand(get_printed_statements(2));
  intercepting_database target{db, [] { ADD_FAILURE() << "the migrator wrote"; }};
  make_migrator(storage, 2).migrate({}, target);
  expect_version_2(storage);
}

TEST_P(migrations, migration_whose_ddl_was_applied_by_hand_is_completed) {
  create_version_1(storage);
  run_by_hand(std::span<const std::string>{get_printed_statements(2)}.first(2));
  make_migrator(storage, 2).migrate({}, db);
  expect_version_2(storage);
}

TEST_P(server_migrations, wait_for_another_migration_ends_at_the_deadline) {
  create_version_1(storage);
  const auto other = open_sql(temporary.url());
  bool has_waited = false;
  intercepting_database target{db, [&] {
                                 if (std::exchange(has_waited, true)) return;
                                 const auto context = ports::call_context{}.with_timeout(1s);
                                 EXPECT_FAILS(make_migrator(storage, 2).migrate(context, *other),
                                              contention, "from version 1 to 2");
                               }};
  make_migrator(storage, 2).migrate({}, target);
  EXPECT_TRUE(has_waited);
  expect_version_2(storage);
}

}  // namespace
}  // namespace trestle::testing
