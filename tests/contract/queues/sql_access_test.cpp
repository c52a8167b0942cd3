// Inspection, and accounts with restricted privileges.
#include "contract/queues/sql_fixture.hpp"
#include "trestle/condition.hpp"

namespace trestle::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// Stores one dead, one ready and one due job, and returns the id of the due job.
job_id store_jobs_to_inspect(const text_queue& target) {
  target.push_all({"dead", "ready"});
  target.try_take().value().bury("failed");
  return target.push("due", {.at = timestamp{1s}, .priority = 1, .status = "new"}).id;
}

void expect_inspection_results(const database& source, job_id due_id) {
  const auto mail = source.queue<std::string>("mail");
  const auto next = mail.peek(5);
  ASSERT_EQ(next.size(), 2);
  EXPECT_EQ(next[0].value, "due");
  EXPECT_EQ(next[0].state, job_state::ready);
  EXPECT_EQ(next[1].value, "ready");
  EXPECT_EQ(mail.status(due_id), "new");
  EXPECT_EQ(mail.stats().ready, 2);
  EXPECT_EQ(mail.dead_letters(10).size(), 1);
  EXPECT_THAT(list_queues(source), ElementsAre("mail"));
}

TEST_P(sql_queues, inspection_creates_no_table) {
  const std::string count_tables =
      GetParam() == backend::sqlite
          ? "SELECT COUNT(*) FROM sqlite_schema"
          : "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE()";
  const std::string table_count = query_value(count_tables);
  EXPECT_FALSE(jobs.peek());
  EXPECT_FALSE(jobs.find(1));
  EXPECT_EQ(jobs.size(), 0);
  EXPECT_THAT(jobs.dead_letters(10), IsEmpty());
  EXPECT_THAT(list_queues(db), IsEmpty());
  EXPECT_EQ(query_value(count_tables), table_count);

  const job_id due_id = store_jobs_to_inspect(open(temporary.url()).queue<std::string>("mail"));
  expect_inspection_results(db, due_id);
}

TEST_P(sql_queues, inspection_works_beside_a_held_write_lock) {
  const job_id due_id = store_jobs_to_inspect(jobs);
  application.run_script("BEGIN; UPDATE trestle_jobs SET attempts = attempts + 1");
  expect_inspection_results(open(temporary.url()), due_id);
  application.run_script("ROLLBACK");
  EXPECT_EQ(query_value("SELECT COUNT(*) FROM trestle_jobs WHERE lane = 1"), "1");
}

TEST_P(server_queues, inspection_works_with_a_read_only_account) {
  const restricted_account account{temporary.url(), "SELECT"};
  const database reader = open(account.get_url());
  EXPECT_THAT(list_queues(reader), IsEmpty());
  expect_inspection_results(reader, store_jobs_to_inspect(jobs));
}

TEST_P(server_queues, account_without_ddl_privileges_works_once_the_printed_ddl_is_applied) {
  const restricted_account account{temporary.url(), "SELECT, INSERT, UPDATE, DELETE"};
  const database restricted = open(account.get_url());
  const auto mail = restricted.queue<std::string>("mail");
  EXPECT_FAILS(mail.push("lost"), access_denied, "jobs:trestle_jobs", "from version 0 to 1",
               "by hand");
  EXPECT_FAILS(restricted.condition("ready").notify_all(), access_denied,
               "waiters:trestle_waiters");

  application.run_script(queue_ddl(restricted) + condition_ddl(restricted));
  mail.push("stored");
  EXPECT_THAT(take_all(mail), ElementsAre("stored"));
  restricted.condition("ready").notify_all();

  // As after restoring a dump of the schema without its data.
  application.run_script("DELETE FROM trestle_versions; DELETE FROM trestle_job_keys");
  open(account.get_url()).queue<std::string>("mail").push("stored");
  EXPECT_EQ(query_value("SELECT COUNT(*) FROM trestle_job_keys"), "1");
}

}  // namespace
}  // namespace trestle::testing
