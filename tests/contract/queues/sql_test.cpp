// Queue behaviour that only SQL backends have.
#include <atomic>
#include <future>
#include <set>

#include "contract/queues/sql_fixture.hpp"
#include "support/private_server.hpp"
#include "support/sql.hpp"
#include "support/test_thread.hpp"

namespace trestle::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST_P(sql_queues, printed_ddl_and_documented_insert_make_a_working_queue) {
  application.run_script(queue_ddl(db));
  application.run_script(
      "INSERT INTO trestle_jobs (queue, pushed_at, payload) "
      "VALUES (X'6d61696c', 1700000000000000, X'6869')");
  EXPECT_THAT(take_all(jobs), ElementsAre("hi"));

  application.run_script(
      "UPDATE trestle_versions SET version = 2 WHERE name = CAST('jobs:trestle_jobs' AS " +
      std::string{GetParam() == backend::sqlite ? "BLOB)" : "BINARY)"});
  EXPECT_FAILS(open(temporary.url()).queue<std::string>("mail").size(), unsupported, "newer");
}

TEST_P(sql_queues, large_payload_is_stored_and_deleted_with_its_job) {
  const texts payloads{std::string(4097, 'a'), "", std::string(4096, 'b'), std::string(9000, 'c')};
  const auto pushed = jobs.push_all(payloads);
  const job_id keyed = jobs.push(payloads.back(), {.key = "k"}).id;
  EXPECT_TRUE(jobs.push(payloads.front(), {.key = "k"}).duplicate);
  EXPECT_TRUE(jobs.cancel(keyed));
  EXPECT_EQ(take_all(jobs), payloads);
  EXPECT_EQ(jobs.find(pushed.front().id)->payload, payloads.front());
  if (GetParam() != backend::sqlite) return;
  const auto count_payload_rows = [&] {
    return query_value("SELECT COUNT(*) FROM trestle_job_payloads");
  };
  EXPECT_EQ(count_payload_rows(), "3");
  jobs.cleanup(0s);
  EXPECT_EQ(count_payload_rows(), "0");
}

TEST_P(sql_queues, queues_are_listed_and_cleaned_up_together_within_their_table_prefix) {
  EXPECT_THAT(list_queues(db), IsEmpty());
  const database prefixed = open(temporary.url("table_prefix=other_"));
  EXPECT_THAT(queue_ddl(prefixed), HasSubstr("other_jobs"));
  for (const text_queue& each :
       {jobs, db.queue<std::string>("alerts"), prefixed.queue<std::string>("mail")}) {
    each.push("done");
    each.try_take()->ack();
  }
  jobs.push("waiting");
  EXPECT_THAT(list_queues(db), ElementsAre("alerts", "mail"));
  EXPECT_EQ(cleanup_queues(db), 0);
  EXPECT_EQ(cleanup_queues(db, 0s), 2);
  EXPECT_THAT(list_queues(db), ElementsAre("mail"));
  EXPECT_EQ(cleanup_queues(prefixed, 0s), 1);
}

TEST_P(server_queues, documented_insert_keeps_its_position_though_it_commits_late) {
  jobs.push_all(make_numbered_payloads(10));
  application.run_script(R"(BEGIN;
    INSERT INTO trestle_jobs (queue, payload, pushed_at)
    VALUES ('mail', 'hello', UNIX_TIMESTAMP() * 1000000 +
      (SELECT job_id FROM trestle_job_keys WHERE queue = '' AND dedup_key = '' LOCK IN SHARE MODE))
  )");
  jobs.push_all(make_numbered_payloads(1500));
  for (int round = 0; round < 14; ++round) {
    auto batch = jobs.take_batch(100);
    ASSERT_THAT(jobs.ack_all(batch), IsEmpty());
  }
  application.run_script("COMMIT");
  EXPECT_EQ(jobs.try_take()->value, "hello");
}

TEST_P(server_queues, order_stays_strict_when_claims_skip_the_rows_of_finished_jobs) {
  const auto other = open(temporary.url()).queue<std::string>("mail");
  other.push_all({"returned", "buried"});
  other.try_take()->retry("not yet", 1h);
  other.try_take()->bury("failed");
  other.push_all(make_numbered_payloads(4000));
  const auto complete_1000_jobs = [&] {
    for (int round = 0; round < 4; ++round) {
      auto batch = jobs.take_batch(250);
      ASSERT_THAT(jobs.ack_all(batch), IsEmpty());
    }
  };
  const auto complete_next_job = [&] {
    auto job = jobs.try_take().value();
    job.ack();
    return job.value;
  };
  complete_1000_jobs();
  other.push("urgent", {.priority = 1});
  EXPECT_EQ(complete_next_job(), "urgent");
  other.redrive_all();
  EXPECT_EQ(complete_next_job(), "buried");

  auto leased = other.try_take().value();
  complete_1000_jobs();
  leased.release();
  EXPECT_EQ(complete_next_job(), leased.value);

  complete_1000_jobs();
  application.run_script("UPDATE trestle_jobs SET sort_key = 1 WHERE lane = 1");  // An hour passes.
  other.push("promoter", {.priority = 1});
  EXPECT_TRUE(other.try_take()->ack());
  EXPECT_EQ(complete_next_job(), "returned");
  EXPECT_EQ(take_all(jobs).size(), 999);
  other.push("last", {.priority = 1});
  EXPECT_EQ(complete_next_job(), "last");
  jobs.clear();
  EXPECT_THAT(list_queues(db), IsEmpty());
}

TEST_P(server_queues, a_thousand_waiters_on_a_hundred_queues_share_a_few_connections) {
  std::vector<text_queue> handles;
  for (const std::string& number : make_numbered_payloads(100))
    handles.push_back(db.queue<std::string>(number));
  std::atomic<std::size_t> started_count = 0;
  std::atomic<std::size_t> completed_count = 0;
  std::vector<test_thread> waiters(std::min<std::size_t>(get_job_count(200), 1000));
  for (std::size_t i = 0; i < waiters.size(); ++i) {
    waiters[i] = test_thread{[&, i](const std::stop_token& stop) {
      ++started_count;
      if (auto job = handles[i % handles.size()].take(stop); job && job->ack()) ++completed_count;
    }};
  }
  ASSERT_TRUE(wait_until([&] { return started_count == waiters.size(); }));
  for (const text_queue& each : handles)
    each.push_all(make_numbered_payloads(waiters.size() / handles.size()));
  EXPECT_TRUE(wait_until([&] { return completed_count == waiters.size(); }));
  EXPECT_LE(std::stoi(query_value("SELECT COUNT(*) FROM information_schema.processlist "
                                  "WHERE db = DATABASE()")),
            40);
}

/// Pushes numbers until it is stopped, and returns those whose push returned.
texts push_through_outages(const text_queue& jobs, const std::stop_token& stop,
                           std::atomic<std::size_t>& count) {
  texts pushed;
  for (std::size_t number = 0; !stop.stop_requested(); ++number) {
    try {
      jobs.push(std::to_string(number));
      pushed.push_back(std::to_string(number));
      ++count;
    } catch (const error& failure) {
      EXPECT_THAT(failure.code(), ::testing::AnyOf(errc::unavailable, errc::outcome_unknown))
          << failure.what();
    }
  }
  return pushed;
}

TEST_P(server_queues, every_push_that_returned_survives_a_crash_and_waiters_resume) {
  // The ids are spaced as on a member of a cluster.
  private_server server{GetParam(), {"--auto-increment-increment=3"}};
  const database shared = open(server.url("recheck=never"));
  const auto mail = shared.queue<std::string>("mail", {.lease = 500ms});
  const auto idle = shared.queue<std::string>("idle");
  const job_id last = mail.push_all({"a", "b", "c"}).back().id;
  EXPECT_EQ(mail.find(last)->payload, "c");

  auto waiter = std::async(std::launch::async, [&] { return idle.take_for(10 * test_timeout); });
  std::set<std::string> handled;
  const worker consumer = mail.work([&](const std::string& payload) { handled.insert(payload); });
  std::atomic<std::size_t> count = 0;
  texts pushed;
  test_thread producer{[&](const std::stop_token& stop) {
    pushed = push_through_outages(open(server.url()).queue<std::string>("mail"), stop, count);
  }};
  const auto push_more = [&] {
    const std::size_t target_count = count + get_job_count(200) / 4;
    return wait_until([&] { return count >= target_count; }, 10min);
  };
  ASSERT_TRUE(push_more());
  server.kill();
  server.start();
  ASSERT_TRUE(push_more());
  producer = {};

  consumer.drain();
  for (const std::string& payload : pushed) ASSERT_TRUE(handled.contains(payload)) << payload;
  open(server.url()).queue<std::string>("idle").push("resumed");
  EXPECT_EQ(waiter.wait_for(test_timeout), std::future_status::ready);
  EXPECT_EQ(waiter.get()->value, "resumed");
}

TEST_P(sql_queues, dead_jobs_in_the_version_1_format_get_one_live_job_for_their_key) {
  application.run_script(queue_ddl(db));
  application.run_script(
      "INSERT INTO trestle_jobs (id, queue, lane, sort_key, pushed_at, dedup_key, payload) VALUES "
      "(1, X'6d61696c', 2, 1, 1, X'6b', X'61'), (2, X'6d61696c', 2, 2, 1, X'6b', X'62')");
  EXPECT_EQ(jobs.redrive_all(), 1);
  EXPECT_EQ(jobs.push("duplicate", {.key = "k"}).id, 1);
  EXPECT_THAT(take_all(jobs), ElementsAre("a"));
}

TEST_P(sql_queues, timed_take_ends_while_due_jobs_remain_to_be_promoted) {
  jobs.push("ready");
  jobs.push_all(make_numbered_payloads(get_job_count(10'000)), {.at = timestamp{1s}});
  jobs.push("urgent", {.at = timestamp{2s}, .priority = 1});
  EXPECT_FALSE(jobs.take_for(1ms));
  EXPECT_NE(query_value("SELECT COUNT(*) FROM trestle_jobs WHERE lane = 1"), "0");
  EXPECT_EQ(jobs.peek()->value, "urgent");
  EXPECT_EQ(jobs.try_take()->value, "urgent");
  EXPECT_EQ(jobs.try_take()->value, "ready");
}

/// InnoDB's description of its state, which includes the latest deadlock.
std::string query_deadlock_report(const std::string& url) {
  std::string report;
  open_sql(url)->read_latest({}, [&](sql::session& reader) {
    reader.query("SHOW ENGINE INNODB STATUS", {}, [&](const sql::row& result) {
      report = result.bytes(2);
      return true;
    });
  });
  return report;
}

TEST_P(server_queues, maintenance_beside_a_producer_and_a_worker_causes_no_deadlock) {
  const private_server server{GetParam()};
  const auto open_handle = [&] {
    return open(server.url()).queue<std::string>("mail", {.retry_delay = 1ms});
  };
  const auto start_loop = [&](auto step) {
    return test_thread{[step, handle = open_handle()](const std::stop_token& stop) {
      while (!stop.stop_requested()) step(handle);
    }};
  };
  const text_queue mail = open_handle();
  std::atomic<std::size_t> handled_count = 0;
  std::atomic<job_id> running_id = 0;
  std::atomic<std::int64_t> pruned_count = 0;
  const auto handle_job = [&](job<std::string>& taken) {
    running_id = taken.id();
    const std::size_t number = ++handled_count;
    if (number % 50 == 0) taken.bury("failed");
    if (number % 50 == 1) throw std::runtime_error{"failed"};
  };
  const worker consumer = mail.work(handle_job, {.threads = 2});
  const auto clean_up = [&](const text_queue& handle) { pruned_count += handle.cleanup(0ms); };
  const auto change_jobs = [&](const text_queue& handle) {
    handle.set_status(running_id, "running");
    handle.cancel(running_id + 1);
    handle.redrive_all();
  };
  {
    const std::array loops{start_loop(clean_up), start_loop(clean_up), start_loop(change_jobs)};
    for (std::size_t round = 1; handled_count < get_job_count(3000); ++round) {
      ASSERT_TRUE(wait_until([&] { return mail.size() < 200; }));
      mail.push_all(make_numbered_payloads(20), {.priority = static_cast<std::int32_t>(round % 2)});
      if (round % 40 == 0) mail.clear();
    }
  }
  EXPECT_GT(pruned_count, 0);
  EXPECT_EQ(query_text(*open_sql(server.url()),
                       "SELECT count FROM information_schema.innodb_metrics "
                       "WHERE name = 'lock_deadlocks'"),
            "0")
      << query_deadlock_report(server.url());
}

}  // namespace
}  // namespace trestle::testing
