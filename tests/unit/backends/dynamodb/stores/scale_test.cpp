// What jobs cost, and how queues behave with backlogs, shards and competing consumers.
#include <fmt/format.h>

#include <atomic>
#include <cstdlib>
#include <map>
#include <thread>

#include "ports/job_store.hpp"
#include "ports/notifier.hpp"
#include "unit/backends/dynamodb/stores/fixture.hpp"

namespace trestle::testing {
namespace {

using ::testing::UnorderedElementsAreArray;

/// Prints the figures of docs/dynamodb-queues.md.
class dynamodb_queue_costs : public dynamodb_queues {
 protected:
  /// Checks that `work`, which handles `count` jobs, needs at most `max_requests_per_job` requests
  /// for each.
  void check_cost(std::string_view label, int count, double max_requests_per_job,
                  const std::function<void()>& work) {
    const request_statistics cost = measure_requests(work);
    fmt::print("{:<34} {:6.2f} requests {:6.2f} read units {:6.2f} write units\n", label,
               1.0 * cost.request_count / count, cost.read_units / count, cost.write_units / count);
    constexpr int directory_read_count = 3;
    EXPECT_LE(cost.request_count, max_requests_per_job * count + directory_read_count) << label;
  }

  void check_all_costs() {
    const database metered = connect({.observer = [](const event&) {}});
    const auto mail = metered.queue<std::string>("mail", {.lease = 1h});
    const auto no_retention =
        metered.queue<std::string>("mail", {.lease = 1h, .keep_finished = 0s});
    const std::string payload(100, 'x');
    constexpr int count = 100;
    const auto check_repeated = [&](std::string_view label, double max_requests_per_job,
                                    const std::function<void()>& work) {
      check_cost(label, count, max_requests_per_job, [&] {
        for (int n = 0; n < count; ++n) work();
      });
    };
    mail.push(payload);
    drain_payloads(mail);
    drain_payloads(no_retention);
    mail.clear();

    std::vector<job<std::string>> leased_jobs;
    check_repeated("push", 2, [&] { mail.push(payload); });
    check_repeated("take", 2, [&] { leased_jobs.push_back(mail.try_take().value()); });
    auto next = leased_jobs.begin();
    check_repeated("ack", 1, [&] { EXPECT_TRUE((next++)->ack()); });
    check_cost("automatic removal once expired", count, 0.06, [&] {
      ports::usage_meter meter;
      EXPECT_EQ(metered.get_backend()->jobs->prune({.meter = &meter}, {"mail"}, 0s, 500, {}),
                count);
    });
    check_cost("push, 100 at once", count, 0.02,
               [&] { mail.push_all(string_list(count, payload)); });
    check_cost("take, 100 at once", count, 1.01,
               [&] { leased_jobs = no_retention.take_batch(count); });
    check_cost("ack, 100 at once, keeping nothing", count, 0.1,
               [&] { no_retention.ack_all(leased_jobs); });
    int key = 0;
    check_repeated("push with a key", 2,
                   [&] { mail.push(payload, {.key = std::to_string(++key)}); });
    leased_jobs = mail.take_batch(count);
    check_cost("ack, 100 at once, with keys", count, 0.1, [&] { mail.ack_all(leased_jobs); });
    check_cost("cleanup", count, 0.12, [&] { EXPECT_EQ(mail.cleanup(0s), count); });
    check_repeated("poll of an idle queue", 1, [&] { EXPECT_FALSE(mail.try_take()); });
    const condition shared = metered.condition("c");
    check_repeated("notify with no waiter", 1, [&] { shared.notify_one(); });
    check_repeated("wait that is satisfied at once", 4, [&] { shared.wait([] { return true; }); });
  }
};

TEST_F(dynamodb_queue_costs, on_dynamodb) { check_all_costs(); }

/// DynamoDB Local's units for transactions are not those that AWS documents. The engine's are.
TEST_F(dynamodb_queue_costs, on_the_engine) {
  real_service = open("sqlite::memory:").get_backend()->items;
  check_all_costs();
}

/// TRESTLE_IDLE_SECONDS=60 gives the figures for a minute.
TEST_F(dynamodb_queue_costs, of_idle_waiters) {
  const char* const configured_seconds = std::getenv("TRESTLE_IDLE_SECONDS");
  const int seconds = configured_seconds != nullptr ? std::stoi(configured_seconds) : 1;
  poll_interval = open(server.url()).get_backend()->notifier->get_recheck_interval();
  const database metered = connect({.observer = [](const event&) {}});
  const auto idle = [&] { std::this_thread::sleep_for(1s * seconds); };
  const auto mail = metered.queue<std::string>("mail");
  mail.push("next year", {.delay = std::chrono::days{365}});
  {
    const worker pool = mail.work([](const std::string&) {}, {.threads = 8});
    idle();
    check_cost("idle worker of 8 threads", 1, 5.0 * seconds + 8, idle);
  }
  const condition shared = metered.condition("c");
  const test_thread waiter{[&](const std::stop_token& stop) { std::ignore = shared.wait(stop); }};
  ASSERT_TRUE(wait_until([&] { return shared.waiters() == 1; }));
  check_cost("idle waiter on a condition", 1, 2.0 * seconds, idle);
}

TEST_F(dynamodb_queues, observer_receives_the_capacity_of_parallel_requests) {
  std::map<std::string, double> capacity_by_operation;
  const auto record_event = [&](const event& received) {
    capacity_by_operation[std::string{received.operation}] += received.consumed_capacity;
  };
  const auto mail = connect({.observer = record_event}).queue<std::string>("mail", {.lease = 1h});
  for (int round = 0; round < 2; ++round) {
    capacity_by_operation.clear();
    const request_statistics cost = measure_requests([&] {
      mail.push_all(make_numbered_payloads(30));
      drain_payloads(mail);
    });
    if (round == 0) continue;  // The first take also prunes, which is no part of its event.
    EXPECT_GE(capacity_by_operation["queue.take"], 30);
    EXPECT_DOUBLE_EQ(capacity_by_operation["queue.push"] + capacity_by_operation["queue.take"] +
                         capacity_by_operation["queue.ack"],
                     cost.read_units + cost.write_units);
  }
}

TEST_F(dynamodb_queues, take_reads_no_delayed_leased_or_finished_job) {
  const auto mail = db.queue<std::string>("mail", {.lease = 1h});
  mail.push_all(make_numbered_payloads(100), {.delay = 1h, .priority = 1});
  mail.push_all(make_numbered_payloads(60));
  auto leased_jobs = mail.take_batch(60);
  mail.ack_all(std::span{leased_jobs}.first(30));
  mail.push("tea");
  EXPECT_EQ(measure_requests([&] { EXPECT_TRUE(mail.try_take()->ack()); }).scanned_count, 1);
  EXPECT_EQ(measure_requests([&] { EXPECT_FALSE(mail.try_take()); }).scanned_count, 1);
  mail.ack_all(leased_jobs);
}

TEST_F(dynamodb_queues, order_is_strict_when_many_delays_and_leases_end_together) {
  const auto due_time = std::chrono::system_clock::now() + 1s;
  jobs.push("urgent", {.at = due_time, .priority = 1});
  jobs.push("abandoned");
  const ports::claim_request expiring_claim{.limit = 1, .lease = 1ms};
  std::ignore = db.get_backend()->jobs->complete_and_claim({}, {"mail"}, {}, expiring_claim);
  jobs.push_all(make_numbered_payloads(50), {.at = due_time + 1ms});
  jobs.push("plain");
  std::this_thread::sleep_until(due_time + 2ms);
  EXPECT_EQ(jobs.peek()->value, "urgent");
  string_list expected = make_numbered_payloads(50);
  expected.insert(expected.begin(), {"urgent", "abandoned"});
  expected.emplace_back("plain");
  EXPECT_EQ(drain_payloads(jobs), expected);
}

TEST_F(dynamodb_queues, shards_share_the_jobs_keep_their_order_and_are_found_by_any_handle) {
  const auto sharded = db.queue<std::string>("mail", {.shards = 4});
  std::map<job_id, std::vector<job_id>> pushed;
  for (const std::string& payload : make_numbered_payloads(20)) {
    const job_id id = sharded.push(payload, {.key = payload}).id;
    pushed[id % 1000].push_back(id);
  }
  EXPECT_EQ(pushed.size(), 4);
  for (const std::string& key : make_numbered_payloads(4))
    EXPECT_TRUE(sharded.push("", {.key = "1" + key}).duplicate);

  const auto unsharded = connect().queue<std::string>("mail");
  EXPECT_EQ(unsharded.size(), 20);
  EXPECT_EQ(unsharded.peek(7).size(), 7);
  std::map<job_id, std::vector<job_id>> taken;
  while (auto job = unsharded.try_take()) {
    taken[job->id() % 1000].push_back(job->id());
    job->bury("failed");
  }
  EXPECT_EQ(taken, pushed);
  const auto page = unsharded.dead_letters(15);
  EXPECT_EQ(unsharded.dead_letters(15, page.back().id).size(), 5);
  EXPECT_EQ(unsharded.redrive_all(), 20);
  EXPECT_THAT(drain_payloads(unsharded), UnorderedElementsAreArray(make_numbered_payloads(20)));
  EXPECT_EQ(cleanup_queues(db, 0s), 20);
}

TEST_F(dynamodb_queues, contended_consumer_avoids_the_head_but_respects_priority) {
  constexpr int count = 60;
  jobs.push_all(make_numbered_payloads(count), {.priority = 1});
  jobs.push_all(string_list(count, "low"));
  // Another consumer always claims the first job first.
  const auto competitor = open(server.url()).queue<std::string>("mail");
  handle_request = [&](const ports::item_request& request) {
    if (request.body.contains(":old_fence")) competitor.try_take()->ack();
    return real_service->call(request);
  };
  const request_statistics cost = measure_requests([&] {
    for (int n = 0; n < 10; ++n) {
      auto job = jobs.try_take().value();
      EXPECT_NE(job.value, "low");
      job.ack();
    }
  });
  EXPECT_GE(cost.failed_condition_count, 1);
  EXPECT_LE(cost.failed_condition_count, 20);
}

TEST_F(dynamodb_queues, stale_acks_in_a_batch_do_not_affect_the_others) {
  jobs.push_all(make_numbered_payloads(25));
  auto leased_jobs = jobs.take_batch(25);
  // As if their leases had run out, and another consumer had taken the first of them.
  for (const std::size_t index : {0U, 3U, 24U}) {
    const ports::lease_change release{
        .of = {.id = leased_jobs[index].id(), .fence = 1, .attempt = 1},
        .action = ports::lease_change::kind::release};
    std::ignore = db.get_backend()->jobs->complete_and_claim({}, {"mail"}, {&release, 1}, {});
  }
  leased_jobs.push_back(jobs.try_take().value());
  EXPECT_THAT(jobs.ack_all(leased_jobs), ::testing::ElementsAre(0, 3, 24));
  EXPECT_EQ(jobs.cleanup(0s), 23);
}

TEST_F(dynamodb_queues, commit_notifies_only_after_it_has_committed) {
  std::atomic<int> notification_count = 0;
  const auto subscription = db.get_backend()->notifier->subscribe(ports::get_channel({"mail"}),
                                                                  [&] { ++notification_count; });
  transaction tx;
  jobs.push(tx, "tea");
  ASSERT_TRUE(db.commit(tx));
  EXPECT_EQ(notification_count, 1);
  jobs.try_take()->ack(tx);
  ASSERT_TRUE(db.commit(tx));
  EXPECT_FALSE(db.commit(tx));
  EXPECT_EQ(notification_count, 2);
}

}  // namespace
}  // namespace trestle::testing
