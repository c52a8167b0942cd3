// Calls that handle many jobs: their counts, concurrency and deadlines, and throttling.
#include <future>

#include "ports/job_store.hpp"
#include "unit/backends/dynamodb/stores/fixture.hpp"

namespace trestle::testing {
namespace {

using ::testing::IsEmpty;

class dynamodb_bulk_calls : public dynamodb_queues {
 protected:
  void bury_all() {
    for (auto& job : jobs.take_batch(100)) EXPECT_TRUE(job.bury("failed"));
  }

  /// Runs `call` in two processes, both of which read the jobs before either writes.
  std::int64_t sum_racing_calls(const std::function<std::int64_t(queue<std::string>)>& call) {
    std::atomic<int> query_count = 0;
    const item_handler forward = handle_request;
    handle_request = [&](const ports::item_request& request) {
      ports::item_reply reply = forward(request);
      if (request.operation == "Query" && ++query_count == 1) {
        EXPECT_TRUE(wait_until([&] { return query_count > 1; }));
      }
      return reply;
    };
    auto first = std::async(std::launch::async, call, connect().queue<std::string>("mail"));
    const std::int64_t sum = call(connect().queue<std::string>("mail")) + first.get();
    handle_request = forward;
    return sum;
  }

  /// Throttles each write for which `is_throttled` returns true, as the transport reports that.
  void throttle_writes(const std::function<bool()>& is_throttled) {
    handle_request = [=, this](const ports::item_request& request) {
      if (request.operation == "TransactWriteItems" && is_throttled()) {
        throw ports::throttled_error{"injected throttling"};
      }
      return real_service->call(request);
    };
  }
};

TEST_F(dynamodb_bulk_calls, racing_calls_count_each_job_once) {
  jobs.push_all(make_numbered_payloads(40));
  bury_all();
  EXPECT_EQ(sum_racing_calls([](const auto& mail) { return mail.redrive_all(); }), 40);
  drain_payloads(jobs);
  EXPECT_EQ(sum_racing_calls([](const auto& mail) { return mail.cleanup(0ms); }), 40);
  jobs.push_all(make_numbered_payloads(39));
  jobs.push("keyed", {.key = "k"});
  EXPECT_EQ(sum_racing_calls([](const auto& mail) { return mail.clear(); }), 40);
  EXPECT_FALSE(jobs.push("keyed", {.key = "k"}).duplicate);
}

TEST_F(dynamodb_bulk_calls, a_redrive_acquires_the_key_unless_another_job_holds_it) {
  const job_id first = jobs.push("first", {.key = "k"}).id;
  bury_all();
  const job_id second = jobs.push("second", {.key = "k"}).id;
  EXPECT_FALSE(jobs.redrive(first));
  bury_all();
  EXPECT_EQ(jobs.redrive_all(), 1);
  EXPECT_EQ(jobs.push("third", {.key = "k"}).id, first);
  EXPECT_EQ(jobs.find(second)->state, job_state::dead);
}

TEST_F(dynamodb_bulk_calls, a_job_that_is_redriven_during_its_cancellation_releases_its_key) {
  const auto other = open(server.url()).queue<std::string>("mail");
  const job_id dead = jobs.push("dead", {.key = "k"}).id;
  bury_all();
  const job_id holder = jobs.push("holder", {.key = "k"}).id;
  handle_request = [&, attempt_count = 0](const ports::item_request& request) mutable {
    if (request.operation == "TransactWriteItems" && ++attempt_count == 2) {
      EXPECT_TRUE(other.cancel(holder));
      EXPECT_TRUE(other.redrive(dead));
    }
    return real_service->call(request);
  };
  EXPECT_TRUE(jobs.cancel(dead));
  EXPECT_FALSE(other.push("next", {.key = "k"}).duplicate);
}

TEST_F(dynamodb_bulk_calls, complete_on_a_throttled_table) {
  jobs.push("dead");
  bury_all();
  std::atomic<int> write_count = 0;
  throttle_writes([&] { return write_count++ % 2 == 0; });
  EXPECT_EQ(jobs.push_all(make_numbered_payloads(130)).size(), 130);
  EXPECT_EQ(jobs.redrive_all(), 1);
  auto batch = jobs.take_batch(40);
  EXPECT_THAT(jobs.ack_all(batch), IsEmpty());
  EXPECT_EQ(jobs.cleanup(0ms), 40);
  EXPECT_EQ(jobs.clear(), 91);
}

TEST_F(dynamodb_bulk_calls, fail_when_nothing_progresses) {
  const auto mail = connect({.batch_stall_timeout = 100ms}).queue<std::string>("mail");
  mail.push_all(make_numbered_payloads(30));
  throttle_writes([] { return true; });
  EXPECT_FAILS(mail.push_all({"a", "b"}), unavailable, "batch_stall_timeout", "throttling");
  EXPECT_FAILS(mail.clear(), unavailable, "batch_stall_timeout");
  EXPECT_EQ(mail.size(), 30);
}

TEST_F(dynamodb_bulk_calls, nested_loops_stay_within_the_concurrency) {
  const auto sharded = db.queue<std::string>("mail", {.shards = 4});
  for (int shard = 0; shard < 4; ++shard) sharded.push_all(make_numbered_payloads(60));
  std::mutex mutex;
  std::size_t active_count = 0;
  std::size_t max_active_count = 0;
  handle_request = [&](const ports::item_request& request) {
    std::unique_lock lock{mutex};
    max_active_count = std::max(max_active_count, ++active_count);
    lock.unlock();
    ports::item_reply reply = real_service->call(request);
    lock.lock();
    --active_count;
    return reply;
  };
  EXPECT_EQ(sharded.clear(), 240);
  EXPECT_LE(max_active_count, max_concurrency);
}

TEST_F(dynamodb_bulk_calls, the_soft_deadline_bounds_the_promotion_of_due_jobs) {
  jobs.push("urgent", {.delay = 30s, .priority = 1});
  jobs.push_all(make_numbered_payloads(250), {.delay = 1min});
  clock_offset = 2min;
  ports::job_store& store = *db.get_backend()->jobs;
  ports::claim_reply reply;
  const request_statistics statistics = measure_requests([&] {
    const ports::claim_request request{.lease = 1min, .soft_deadline = make_deadline(0s)};
    reply = store.complete_and_claim({}, {"mail"}, {}, request);
  });
  EXPECT_EQ(statistics.write_count, 9);
  EXPECT_THAT(reply.jobs, IsEmpty());
  EXPECT_EQ(reply.next_due, 0us);
  EXPECT_EQ(jobs.try_take()->value, "urgent");
}

TEST_F(dynamodb_bulk_calls, a_lost_claim_is_not_repeated_after_the_soft_deadline) {
  jobs.push_all(make_numbered_payloads(20));
  const auto competitor = open(server.url()).queue<std::string>("mail");
  handle_request = [&](const ports::item_request& request) {
    if (request.operation == "UpdateItem") competitor.try_take()->ack();
    return real_service->call(request);
  };
  const ports::claim_request request{.lease = 1min, .soft_deadline = make_deadline(0s)};
  const request_statistics statistics = measure_requests([&] {
    EXPECT_EQ(db.get_backend()->jobs->complete_and_claim({}, {"mail"}, {}, request).next_due, 0us);
  });
  EXPECT_EQ(statistics.write_count, 1);
}

TEST_F(dynamodb_bulk_calls, a_cancelled_timed_claim_fails_only_if_the_service_never_responded) {
  jobs.push("tea");
  const auto claim_until = [&](std::string_view cancelled_operation) {
    const std::stop_source stop;
    handle_request = [&, stop](const ports::item_request& request) {
      if (request.operation != cancelled_operation) return real_service->call(request);
      stop.request_stop();
      throw error{errc::unavailable, "injected timeout"};
    };
    const ports::claim_request request{.lease = 1min, .soft_deadline = make_deadline(1h)};
    return db.get_backend()->jobs->complete_and_claim({.stop = stop.get_token()}, {"mail"}, {},
                                                      request);
  };
  EXPECT_FAILS(claim_until("Query"), unavailable, "injected timeout");
  EXPECT_EQ(claim_until("UpdateItem").next_due, 0us);
}

TEST_F(dynamodb_bulk_calls, inspection_creates_no_table_and_never_writes) {
  const auto inspect = [&](std::int64_t expected_count) {
    const database reader = connect();
    const auto mail = reader.queue<std::string>("mail");
    EXPECT_EQ(mail.stats().ready, expected_count);
    EXPECT_EQ(mail.peek().has_value(), expected_count > 0);
    EXPECT_EQ(mail.find(1000).has_value(), expected_count > 0);
    EXPECT_EQ(list_queues(reader).empty(), expected_count == 0);
    EXPECT_THAT(mail.dead_letters(), IsEmpty());
    EXPECT_EQ(reader.condition("c").waiters(), 0);
  };
  EXPECT_EQ(measure_requests([&] { inspect(0); }).write_count, 0);

  jobs.push("earliest", {.delay = 30s, .priority = 1});
  jobs.push_all(make_numbered_payloads(40), {.delay = 1min});
  jobs.push("ready", {.priority = 2});
  clock_offset = 2min;
  const request_statistics statistics = measure_requests([&] {
    inspect(42);
    string_list payloads;
    for (const auto& job : jobs.peek(3)) payloads.push_back(job.value.value());
    EXPECT_EQ(payloads, (string_list{"ready", "earliest", "0"}));
  });
  EXPECT_EQ(statistics.write_count, 0);
}

TEST_F(dynamodb_bulk_calls, every_request_carries_the_context) {
  const std::stop_source stop;
  const ports::call_context context{.deadline = make_deadline(1h), .stop = stop.get_token()};
  const ports::queue_id mail{"mail", 2};
  ports::job_store& store = *db.get_backend()->jobs;
  EXPECT_EQ(store.clear({}, mail, {}), 0);
  handle_request = [&](const ports::item_request& request) {
    EXPECT_LE(request.context.deadline, context.deadline) << request.body;
    EXPECT_EQ(request.context.stop, context.stop) << request.body;
    return real_service->call(request);
  };
  const job_id id = store.push(context, mail, "me", std::vector<ports::new_job>(3)).back().id;
  EXPECT_TRUE(store.cancel(context, mail, id, 1us));
  const ports::claim_request request{.limit = 2, .lease = 1min};
  const auto claimed = store.complete_and_claim(context, mail, {}, request).jobs;
  const ports::lease_change renewal{
      {claimed.at(0).record.id, 1}, ports::lease_change::kind::extend, 1min};
  EXPECT_THAT(store.renew_leases(context, mail, {&renewal, 1}).refused, IsEmpty());
  EXPECT_EQ(store.get_stats(context, mail).leased, 2);
  EXPECT_EQ(store.prune(context, mail, {}, 10, {}), 1);
  EXPECT_EQ(store.clear(context, mail, {}), 2);
}

}  // namespace
}  // namespace trestle::testing
