// The queue over a real embedded database whose writes fail on demand.
#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <semaphore>
#include <thread>

#include "support/fails.hpp"
#include "support/process.hpp"
#include "support/test_thread.hpp"
#include "trestle/condition.hpp"
#include "trestle/database.hpp"
#include "trestle/queue.hpp"
#include "unit/queues/fault_injector.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

class queue_faults : public ::testing::Test {
 protected:
  [[nodiscard]] queue<std::string> open_queue(const queue_options& settings = {}) const {
    return db.queue<std::string>("mail", settings);
  }

  std::atomic<int> notices = 0;
  std::shared_ptr<fault_injector> faults = std::make_shared<fault_injector>();
  database db = inject_faults(faults, {.observer = [this](const event& seen) {
                                if (seen.operation == "notice") ++notices;
                              }});
};

TEST_F(queue_faults, ack_whose_response_is_lost_reports_the_stored_outcome) {
  for (const auto retention : {0h, 1h}) {
    const auto jobs = open_queue({.keep_finished = retention});
    jobs.push_all({"a", "b"});
    auto job = jobs.try_take().value();
    faults->responses_to_drop = 1;
    EXPECT_TRUE(job.ack());

    job = jobs.try_take().value();
    faults->responses_to_drop = 2;
    EXPECT_FAILS(job.ack(), outcome_unknown);
    EXPECT_TRUE(job.ack());
    EXPECT_EQ(jobs.size(), 0);
  }
}

TEST_F(queue_faults, ack_whose_response_is_lost_as_an_outage_begins_stays_unknown) {
  const auto jobs = open_queue();
  jobs.push("a");
  auto job = jobs.try_take().value();
  faults->responses_to_drop = 1;
  faults->outage_follows_loss = true;
  EXPECT_FAILS(job.ack(), outcome_unknown, "unreachable");
  EXPECT_FAILS(job.ack(), outcome_unknown, "unreachable");
  faults->has_outage = false;
  EXPECT_TRUE(job.ack());
}

TEST_F(queue_faults, ack_in_a_commit_whose_response_is_lost_is_recognised_later) {
  const auto jobs = open_queue();
  jobs.push("a");
  auto job = jobs.try_take().value();
  transaction writes;
  job.ack(writes);
  faults->responses_to_drop = 1;
  EXPECT_FAILS(std::ignore = db.commit(writes), outcome_unknown);
  EXPECT_TRUE(job.ack());
  EXPECT_FALSE(job.lease_lost());
}

TEST_F(queue_faults, waiter_entries_orphaned_in_an_outage_do_not_delay_a_later_waiter) {
  const condition ready = db.condition("ready");
  for (int left = 0; left < 30; ++left) {
    EXPECT_TRUE(ready.wait_for(1s, [&] { return faults->has_outage = true; }));
    faults->has_outage = false;
  }
  bool notified = false;
  EXPECT_TRUE(ready.wait_for(20s, [&] {
    if (std::exchange(notified, true)) return true;
    ready.notify_one();
    return false;
  }));
  EXPECT_EQ(ready.waiters(), 0);
}

TEST_F(queue_faults, push_whose_response_is_lost_is_not_repeated) {
  const auto jobs = open_queue();
  faults->responses_to_drop = 1;
  EXPECT_FAILS(jobs.push("tea", {.key = "order 7"}), outcome_unknown);
  EXPECT_TRUE(jobs.push("tea", {.key = "order 7"}).duplicate);
  EXPECT_EQ(jobs.size(), 1);
}

TEST_F(queue_faults, stale_acks_in_a_batch_are_refused_and_the_others_stored) {
  const auto jobs = open_queue({.lease = 100ms});
  jobs.push_all({"a", "b"});
  auto batch = jobs.take_batch(2);
  faults->has_outage = true;
  EXPECT_FAILS(jobs.ack_all(batch), unavailable);
  ASSERT_TRUE(wait_until([&] { return notices > 0 && jobs.stats().ready == 2; }));
  EXPECT_TRUE(batch[0].lease_lost());
  ASSERT_TRUE(wait_until([&] {
    // Whether this or a renewal comes first, the job can be cancelled once the lease runs out.
    faults->has_outage = false;
    const bool cancelled = jobs.cancel(batch[0].id());
    faults->has_outage = !cancelled;
    return cancelled;
  }));
  EXPECT_THAT(jobs.ack_all(batch), ::testing::ElementsAre(0));
  EXPECT_EQ(jobs.find(batch[1].id())->state, job_state::done);
}

TEST_F(queue_faults, outage_is_an_error_for_a_timed_take_and_a_wait_for_an_endless_one) {
  const auto jobs = open_queue();
  jobs.push("tea");
  faults->has_outage = true;
  EXPECT_FAILS(jobs.try_take(), unavailable);
  EXPECT_FAILS(jobs.take_for(30ms), unavailable);
  notices = 0;
  auto waiter = std::async(std::launch::async, [&] { return jobs.take(); });
  EXPECT_TRUE(wait_until([&] { return notices == 1; }));
  faults->has_outage = false;
  EXPECT_EQ(waiter.get()->value, "tea");
}

TEST_F(queue_faults, job_dropped_in_an_outage_returns_when_its_lease_ends) {
  const auto jobs = open_queue({.lease = 100ms});
  jobs.push("tea");
  auto job = jobs.try_take();
  faults->has_outage = true;
  job.reset();
  EXPECT_GE(notices, 1);
  faults->has_outage = false;
  EXPECT_EQ(jobs.take()->attempt(), 2);
}

TEST_F(queue_faults, worker_stores_an_outcome_after_an_outage_without_running_the_job_again) {
  const auto jobs = open_queue();
  const job_id id = jobs.push("tea").id;
  int runs = 0;
  const worker pool = jobs.work([&](const std::string&) { faults->has_outage = ++runs == 1; });
  ASSERT_TRUE(wait_until([&] { return notices >= 3; }));
  faults->has_outage = false;
  pool.drain();
  EXPECT_EQ(runs, 1);
  EXPECT_EQ(jobs.find(id)->state, job_state::done);
}

TEST_F(queue_faults, worker_stops_although_the_database_stays_unreachable) {
  const auto jobs = open_queue();
  jobs.push("tea");
  const worker pool = jobs.work([&](const std::string&) { faults->has_outage = true; });
  ASSERT_TRUE(wait_until([&] { return notices > 0; }));
  pool.stop();
  EXPECT_EQ(jobs.stats().leased, 1);
}

TEST_F(queue_faults, take_and_wait_end_although_a_request_hangs) {
  const auto jobs = open_queue();
  const condition ready = db.condition("ready");
  EXPECT_FALSE(jobs.try_take());
  EXPECT_FALSE(ready.wait_for(1ms));
  std::counting_semaphore<> started{0};
  faults->before_write = [&](const ports::call_context& context, bool /*has_changes*/) {
    started.release();
    while (!context.is_cancelled()) std::this_thread::sleep_for(1ms);
    throw error{errc::unavailable, "no response"};
  };
  {
    const test_thread taker{[&](const std::stop_token& stop) { EXPECT_FALSE(jobs.take(stop)); }};
    const test_thread waiter{[&](const std::stop_token& stop) { EXPECT_FALSE(ready.wait(stop)); }};
    started.acquire();
    started.acquire();
    // This one waits behind the hanging request.
    EXPECT_FALSE(jobs.take_for(1ms));
  }
  EXPECT_FAILS(jobs.take_for(1ms), unavailable, "no response");
  EXPECT_FAILS(ready.wait_for(1ms), unavailable, "no response");
}

TEST_F(queue_faults, take_that_shares_a_request_with_a_failing_ack_gets_its_own_result) {
  const auto jobs = open_queue({.lease = 1h});
  constexpr int take_count = 200;
  jobs.push_all(std::vector<std::string>(take_count + 3, "tea"));
  const auto unacknowledged = jobs.take_batch(3);
  faults->before_write = [](const ports::call_context& /*context*/, bool has_changes) {
    std::this_thread::sleep_for(200us);
    if (has_changes) throw error{errc::storage, "the ack failed"};
  };
  std::vector<job<std::string>> taken;
  {
    std::vector<test_thread> threads;
    threads.reserve(unacknowledged.size());
    for (const auto& job : unacknowledged) {
      threads.emplace_back([&job](const std::stop_token& stop) {
        while (!stop.stop_requested()) EXPECT_FAILS(job.ack(), storage, "the ack failed");
      });
    }
    for (int index = 0; index < take_count; ++index) taken.push_back(jobs.try_take().value());
  }
  faults->before_write = nullptr;
  EXPECT_THAT(jobs.ack_all(taken), ::testing::IsEmpty());
}

}  // namespace
}  // namespace trestle::testing
