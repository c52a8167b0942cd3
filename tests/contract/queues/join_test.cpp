// Pushes in the application's own SQL transaction.
#include <filesystem>
#include <future>

#include "contract/queues/sql_fixture.hpp"
#include "support/private_server.hpp"
#include "support/sql.hpp"

namespace trestle::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST_P(sql_queues, job_pushed_in_the_applications_transaction_exists_only_if_that_commits) {
  application.run_script("CREATE TABLE orders (id INT)");
  {
    auto joined = application.join_transaction();
    EXPECT_FAILS(jobs.push(joined, "too early"), invalid_argument, "no open transaction");
    application.run_script("BEGIN; INSERT INTO orders VALUES (1)");
    jobs.push(joined, "rolled back", {.key = "k"});
    application.run_script("ROLLBACK");
  }
  EXPECT_EQ(query_value("SELECT COUNT(*) FROM orders"), "0");
  EXPECT_EQ(jobs.size(), 0);

  auto waiter = std::async(std::launch::async, [&] { return jobs.take_for(test_timeout); });
  EXPECT_EQ(waiter.wait_for(30ms), std::future_status::timeout);
  const std::string payload{"it's \\ \0 \xff", 10};
  job_id id = 0;
  {
    auto joined = application.join_transaction();
    application.run_script("BEGIN; INSERT INTO orders VALUES (2)");
    id = jobs.push(joined, payload, {.key = "k"}).id;
    EXPECT_TRUE(jobs.push(joined, "duplicate", {.key = "k"}).duplicate);
    application.run_script("COMMIT");
  }
  ASSERT_EQ(waiter.wait_for(test_timeout / 3), std::future_status::ready);
  const auto job = waiter.get().value();
  EXPECT_EQ(job.id(), id);
  EXPECT_EQ(job.value, payload);
  EXPECT_EQ(jobs.size(), 0);
}

TEST_P(sql_queues, push_through_a_connection_to_another_database_is_refused) {
  const temporary_database other_database{GetParam()};
  const application_connection other_connection{other_database.url()};
  auto joined = other_connection.join_transaction();
  other_connection.run_script("BEGIN");
  EXPECT_FAILS(jobs.push(joined, "lost"), invalid_argument, "not in the database");
}

TEST_P(server_queues, push_that_fails_in_the_applications_transaction_leaves_no_job) {
  const application_connection conflicting{temporary.url()};
  auto key_holder = conflicting.join_transaction();
  conflicting.run_script("BEGIN");
  jobs.push(key_holder, "first", {.key = "k"});
  auto joined = application.join_transaction();
  application.run_script("SET innodb_lock_wait_timeout = 1; BEGIN");
  EXPECT_FAILS(jobs.push(joined, "duplicate", {.key = "k"}), contention);
  jobs.push(joined, "other", {.key = "another"});
  application.run_script("COMMIT");
  conflicting.run_script("COMMIT");
  EXPECT_THAT(take_all(jobs), ElementsAre("first", "other"));
}

TEST_P(server_queues, open_transaction_blocks_no_call_and_its_late_commit_keeps_its_position) {
  jobs.push_all(make_numbered_payloads(10));
  auto joined = application.join_transaction();
  application.run_script("BEGIN");
  jobs.push(joined, "late");
  jobs.push(joined, "next hour", {.delay = 1h});
  jobs.push_all(make_numbered_payloads(1500));
  jobs.push("due", {.at = timestamp{2s}});
  for (std::size_t taken = 0; taken < 1400;) {
    auto batch = jobs.take_batch(100);
    ASSERT_THAT(jobs.ack_all(batch), IsEmpty());
    taken += batch.size();
  }
  EXPECT_EQ(jobs.cleanup(0s), 1400);
  application.run_script("COMMIT");
  EXPECT_EQ(jobs.try_take()->value, "late");
  EXPECT_EQ(take_all(jobs).back(), "due");
}

TEST_P(server_queues, open_transaction_blocks_no_call_on_a_small_table) {
  const auto mail = open(temporary.url("timeout=4s")).queue<std::string>("mail");
  mail.push_all(make_numbered_payloads(4));
  auto joined = application.join_transaction();
  application.run_script("BEGIN");
  jobs.push(joined, "late");
  EXPECT_TRUE(mail.try_take()->ack());
  EXPECT_TRUE(mail.try_take()->ack());
  EXPECT_EQ(mail.cleanup(0s), 2);
  EXPECT_EQ(mail.clear(), 2);
  application.run_script("COMMIT");
  EXPECT_THAT(take_all(mail), ElementsAre("late"));
}

TEST_P(sql_queues, push_through_a_connection_of_another_backend_is_refused) {
  const temporary_database other_database{GetParam() == backend::sqlite ? backend::mariadb
                                                                        : backend::sqlite};
  const application_connection other_connection{other_database.url()};
  auto joined = other_connection.join_transaction();
  other_connection.run_script("BEGIN");
  EXPECT_FAILS(jobs.push(joined, "lost"), invalid_argument, "not in the database");
}

TEST(join, connection_to_another_sqlite_file_at_the_same_path_is_refused) {
  const temporary_directory directory;
  const std::filesystem::path path = directory.path() / "current" / "app.db";
  const std::string url = "sqlite:" + path.string();
  std::filesystem::create_directory(path.parent_path());
  const auto old_jobs = open(url).queue<std::string>("mail");
  const application_connection old_connection{url};
  old_connection.run_script("BEGIN; CREATE TABLE orders (id INT)");
  std::filesystem::rename(path.parent_path(), directory.path() / "previous");
  std::filesystem::create_directory(path.parent_path());
  const auto new_jobs = open(url).queue<std::string>("mail");
  const application_connection new_connection{url};
  new_connection.run_script("BEGIN");

  auto old_joined = old_connection.join_transaction();
  auto new_joined = new_connection.join_transaction();
  EXPECT_FAILS(old_jobs.push(new_joined, "lost"), invalid_argument, "not in the database");
  EXPECT_FAILS(new_jobs.push(old_joined, "lost"), invalid_argument, "not in the database");
  EXPECT_FALSE(new_jobs.push(new_joined, "stored").duplicate);
}

TEST_P(server_queues, connection_to_another_server_with_the_same_schema_name_is_refused) {
  private_server server{GetParam()};
  const std::string schema = query_value("SELECT DATABASE()");
  const application_connection other_connection{server.url()};
  other_connection.run_script("CREATE DATABASE " + schema + "; USE " + schema + "; " +
                              queue_ddl(db));
  {
    auto joined = other_connection.join_transaction();
    other_connection.run_script("BEGIN");
    EXPECT_FAILS(jobs.push(joined, "lost"), invalid_argument, "not in the database");
  }

  // A server that has restarted is the same server.
  const auto restarted_jobs = open(server.url()).queue<std::string>("mail");
  const auto push_joined = [&] {
    const application_connection connection{server.url()};
    auto joined = connection.join_transaction();
    connection.run_script("BEGIN");
    restarted_jobs.push(joined, "stored");
    connection.run_script("COMMIT");
  };
  push_joined();
  server.start();
  push_joined();
  EXPECT_EQ(restarted_jobs.size(), 2);
}

TEST_P(server_queues, connection_that_changes_its_schema_is_refused_from_then_on) {
  const temporary_database other_database{GetParam()};
  auto joined = application.join_transaction();
  application.run_script("BEGIN");
  jobs.push(joined, "stored");
  application.run_script("USE " + query_text(*open_sql(other_database.url()), "SELECT DATABASE()"));
  EXPECT_FAILS(jobs.push(joined, "lost"), invalid_argument, "not in the database");
}

TEST_P(server_queues, key_pushed_after_the_applications_snapshot_is_a_duplicate) {
  if (GetParam() == backend::mariadb) application.run_script("SET innodb_snapshot_isolation = ON");
  application.run_script("CREATE TABLE orders (id INT)");
  jobs.push("completed", {.key = "freed"});
  auto joined = application.join_transaction();
  application.run_script("BEGIN; INSERT INTO orders VALUES (1); SELECT * FROM orders");
  EXPECT_TRUE(jobs.try_take()->ack());
  const job_id holder = jobs.push("first", {.key = "k"}).id;

  for (const auto delay : {0h, 1h}) {
    const push_result pushed = jobs.push(joined, "duplicate", {.delay = delay, .key = "k"});
    EXPECT_TRUE(pushed.duplicate);
    EXPECT_EQ(pushed.id, holder);
  }
  EXPECT_FALSE(jobs.push(joined, "second", {.key = "freed"}).duplicate);
  // The duplicates have left no gap lock.
  open(temporary.url("timeout=4s")).queue<std::string>("mail").push("third");
  application.run_script("COMMIT");
  EXPECT_EQ(query_value("SELECT COUNT(*) FROM orders"), "1");
  EXPECT_EQ(jobs.size(), 3);
  EXPECT_THAT(take_all(jobs), ElementsAre("first", "second", "third"));
}

}  // namespace
}  // namespace trestle::testing
