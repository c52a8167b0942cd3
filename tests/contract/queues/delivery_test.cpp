// Leases, retries and waiting.
#include <algorithm>
#include <future>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "contract/queues/fixture.hpp"

namespace trestle::testing {
namespace {

using std::chrono::steady_clock;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAreArray;

TEST_P(queues, job_returns_when_its_lease_expires_with_a_higher_fence) {
  const job_id id = jobs.push("tea").id;
  claim_and_abandon();
  const auto first = jobs.find(id).value();
  auto job = jobs.take_for(test_timeout).value();
  EXPECT_EQ(job.attempt(), 2);
  EXPECT_GT(job.fence(), first.fence);
  EXPECT_GE(*job.info().taken_at - *first.taken_at, 50ms);
  EXPECT_TRUE(job.ack());
}

TEST_P(queues, lease_renews_itself_and_outlives_every_other_handle) {
  jobs.push("slow");
  auto job = open(url()).queue<std::string>(name, {.lease = 1s}).try_take().value();
  EXPECT_FALSE(jobs.take_for(1200ms));
  EXPECT_FALSE(job.lease_lost());
  EXPECT_TRUE(job.ack());
}

TEST_P(queues, holder_learns_that_its_job_is_gone) {
  jobs.push("cleared");
  auto job = open_queue({.lease = 200ms}).try_take().value();
  jobs.clear();
  EXPECT_TRUE(wait_until([&] { return job.lease_lost(); }));
  EXPECT_FALSE(job.ack());
}

TEST_P(queues, delivery_has_one_outcome_which_can_be_repeated) {
  jobs.push("tea");
  auto first = jobs.try_take().value();
  EXPECT_TRUE(first.release());
  auto second = jobs.try_take().value();
  EXPECT_EQ(second.attempt(), 1);
  EXPECT_GT(second.fence(), first.fence());
  EXPECT_FALSE(first.ack());
  EXPECT_TRUE(second.ack());
  EXPECT_TRUE(second.ack());
  EXPECT_FALSE(second.retry("too late"));
  EXPECT_EQ(jobs.find(second.id())->state, job_state::done);

  auto other_queue = db.queue<std::string>(name + "2");
  EXPECT_FAILS(other_queue.ack_all({&second, 1}), invalid_argument, "was not taken from");
}

TEST_P(queues, dropped_job_is_retried_after_a_delay_that_doubles) {
  const auto delaying = open_queue({.retry_delay = 40ms, .max_retry_delay = 160ms});
  delaying.push("tea");
  auto job = delaying.try_take();
  for (const auto min_delay : {20ms, 40ms, 80ms}) {
    const int attempt = job->attempt();
    const auto dropped = steady_clock::now();
    job.reset();
    job = delaying.take_for(test_timeout);
    EXPECT_GE(steady_clock::now() - dropped, min_delay);
    EXPECT_EQ(job->attempt(), attempt + 1);
    EXPECT_THAT(job->info().last_error, HasSubstr("dropped"));
  }
}

TEST_P(queues, last_failure_makes_a_dead_letter_that_can_be_redriven) {
  const auto strict = open_queue({.max_attempts = 2, .retry_delay = 0ms});
  const auto ids = strict.push_all({"a", "b", "c"}, {.priority = 4});
  while (auto job = strict.try_take()) {
    EXPECT_TRUE(job->retry("failure " + std::to_string(job->attempt()) + std::string(5000, '!')));
  }
  const auto page = strict.dead_letters(2);
  ASSERT_EQ(page.size(), 2);
  EXPECT_EQ(page[0].attempt, 2);
  EXPECT_EQ(page[0].last_error, "failure 2" + std::string(4096 - 9, '!'));
  EXPECT_EQ(strict.dead_letters(2, page[1].id).size(), 1);

  EXPECT_TRUE(strict.redrive(ids[1].id));
  EXPECT_FALSE(strict.redrive(ids[1].id));
  auto job = strict.try_take().value();
  EXPECT_EQ(job.value, "b");
  EXPECT_EQ(job.attempt(), 1);
  EXPECT_GT(job.fence(), page[1].fence);
  strict.push("lower");
  EXPECT_TRUE(strict.cancel(ids[2].id));
  EXPECT_EQ(strict.redrive_all(), 1);
  EXPECT_THAT(take_all(strict), ElementsAre("a", "lower"));
}

TEST_P(queues, job_that_kills_its_consumers_is_buried_at_the_cap) {
  const auto strict = open_queue({.max_attempts = 2});
  strict.push("poison");
  claim_and_abandon();
  claim_and_abandon();
  EXPECT_TRUE(wait_until([&] { return strict.try_take() || strict.stats().dead == 1; }));
  const auto dead = strict.dead_letters().at(0);
  EXPECT_EQ(dead.attempt, 2);
  EXPECT_THAT(dead.last_error, HasSubstr("lease ran out"));
}

TEST_P(queues, crash_costs_no_attempt_of_a_batch_whose_jobs_then_come_singly) {
  const auto strict = open_queue({.max_attempts = 1});
  strict.push_all(make_numbered_payloads(3));
  claim_and_abandon(3);
  for (const std::string& expected : make_numbered_payloads(3)) {
    auto batch = strict.take_batch(10, test_timeout);
    ASSERT_EQ(batch.size(), 1);
    EXPECT_EQ(batch[0].value, expected);
    EXPECT_EQ(batch[0].attempt(), 1);
    batch[0].ack();
  }
}

TEST_P(queues, take_ends_at_its_timeout_or_on_a_stop_request) {
  const auto start = steady_clock::now();
  EXPECT_FALSE(jobs.take_for(50ms));
  EXPECT_GE(steady_clock::now() - start, 50ms);

  std::stop_source stop;
  const auto wait = [&] { return jobs.take(stop.get_token()).has_value(); };
  auto first = std::async(std::launch::async, wait);
  auto second = std::async(std::launch::async, wait);
  EXPECT_EQ(first.wait_for(30ms), std::future_status::timeout);
  stop.request_stop();
  EXPECT_FALSE(first.get());
  EXPECT_FALSE(second.get());
}

/// Starts a take on a handle of its own, and returns once that has subscribed and found no job.
std::future<std::string> start_blocked_take(const database& db, const std::string& name,
                                            const event_log& events) {
  const auto count_polls = [&] {
    return std::ranges::count(events.get_lines(), "queue.take|" + name + "||");
  };
  const auto initial_count = count_polls();
  auto taken = std::async(std::launch::async, [jobs = db.queue<std::string>(name)] {
    const auto job = jobs.take_for(test_timeout).value();
    job.bury("taken");
    return job.value;
  });
  // The first poll precedes the subscription, and the second follows it.
  EXPECT_TRUE(wait_until([&] { return count_polls() >= initial_count + 2; }));
  return taken;
}

TEST_P(queues, waiter_is_notified_of_whatever_makes_a_job_ready) {
  const auto expect_wakeup = [&](const std::string& payload, const auto& cause) {
    auto taken = start_blocked_take(db, name, events);
    cause();
    EXPECT_EQ(taken.wait_for(test_timeout / 3), std::future_status::ready) << payload;
    EXPECT_EQ(taken.get(), payload);
  };
  expect_wakeup("pushed", [&] { jobs.push("pushed"); });
  expect_wakeup("pushed", [&] { jobs.redrive_all(); });
  expect_wakeup("delayed", [&] { jobs.push("delayed", {.delay = 10ms}); });
  jobs.push_all({"released", "retried"});
  const auto held = open_queue({.lease = 1h}).take_batch(2);
  expect_wakeup("released", [&] { held.at(0).release(); });
  expect_wakeup("retried", [&] { held.at(1).retry("again", 10ms); });
}

TEST_P(queues, one_bulk_push_serves_every_waiter) {
  std::mutex mutex;
  std::set<std::thread::id> polling_threads;
  const auto record_poll = [&](const event& seen) {
    const std::scoped_lock lock{mutex};
    if (seen.operation == "queue.take") polling_threads.insert(std::this_thread::get_id());
  };
  const auto shared = open(url(), {.observer = record_poll}).queue<std::string>(name);
  EXPECT_FALSE(shared.take_for(1ms));
  std::vector<std::future<std::string>> waiters(20);
  for (auto& waiter : waiters) {
    waiter = std::async(std::launch::async, [&] {
      const auto job = shared.take_for(test_timeout).value();
      job.ack();
      return job.value;
    });
  }
  EXPECT_TRUE(wait_until([&] {
    const std::scoped_lock lock{mutex};
    return polling_threads.size() == waiters.size() + 1;
  }));
  shared.push_all(make_numbered_payloads(waiters.size()));
  texts payloads;
  for (auto& waiter : waiters) {
    EXPECT_EQ(waiter.wait_for(test_timeout / 3), std::future_status::ready);
    payloads.push_back(waiter.get());
  }
  EXPECT_THAT(payloads, UnorderedElementsAreArray(make_numbered_payloads(waiters.size())));
}

TEST_P(queues, undecodable_payload_fails_one_attempt_is_reported_and_blocks_nothing) {
  const auto ids = jobs.push_all({"not JSON", R"({"sizes":"large"})", R"({"sizes":[7]})"});
  const auto old_release = db.queue<std::map<std::string, std::vector<int>>>(
      name, {.max_attempts = 2, .retry_delay = 1h});
  EXPECT_FALSE(old_release.peek().value().value);
  const auto job = old_release.try_take().value();
  EXPECT_THAT(job.value.at("sizes"), ElementsAre(7));
  for (const push_result& pushed : {ids[0], ids[1]}) {
    const auto stored = jobs.find(pushed.id).value();
    EXPECT_EQ(stored.state, job_state::delayed);
    EXPECT_EQ(stored.attempt, 1);
    EXPECT_THAT(stored.last_error, HasSubstr("cannot be decoded"));
  }
  EXPECT_THAT(events.get_lines(), Contains(AllOf(StartsWith("notice|"), HasSubstr("attempt 1 of 2"),
                                                 HasSubstr("sizes"))));
}

TEST(manual_clock, ends_delays_and_wakes_a_blocked_consumer) {
  const manual_clock clock;
  const auto reminders = open("sqlite::memory:", {.clock = clock}).queue<std::string>("reminders");
  reminders.push("renew the certificate", {.delay = 4h});
  auto taken = std::async(std::launch::async, [&] { return reminders.take_for(test_timeout); });
  EXPECT_EQ(taken.wait_for(50ms), std::future_status::timeout);
  clock.advance(4h);
  ASSERT_EQ(taken.wait_for(test_timeout / 3), std::future_status::ready);
  EXPECT_EQ(taken.get().value().value, "renew the certificate");
}

TEST_P(queues, manual_clock_is_refused_by_a_server) {
  if (GetParam() == backend::sqlite) GTEST_SKIP() << "It is embedded.";
  EXPECT_FAILS(open(url(), {.clock = manual_clock{}}), unsupported, "options.clock");
}

}  // namespace
}  // namespace trestle::testing
