// Lost responses, conflicts and a full shard.
#include <fmt/format.h>

#include <atomic>
#include <future>
#include <thread>

#include "json/document.hpp"
#include "ports/job_store.hpp"
#include "unit/backends/dynamodb/stores/fixture.hpp"

namespace trestle::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class dynamodb_queue_faults : public dynamodb_queues {
 protected:
  /// After this, each write is applied, `between_attempts` runs, and it is sent again.
  void resend_writes(const std::function<void(std::string_view operation)>& between_attempts = {}) {
    handle_request = [this, between_attempts](const ports::item_request& request) {
      ports::item_reply reply = real_service->call(request);
      if (request.operation == "Query" || request.operation == "GetItem") return reply;
      EXPECT_TRUE(request.is_idempotent);
      if (between_attempts) between_attempts(request.operation);
      reply = real_service->call(request);
      reply.may_have_applied = true;
      return reply;
    };
  }

  /// The next `count` requests for `operation` are not sent, and get `error_reply`.
  void inject_error(std::string_view operation, int count, const ports::item_reply& error_reply) {
    handle_request = [=, this, remaining_count = std::make_shared<std::atomic<int>>(count)](
                         const auto& request) {
      return request.operation == operation && (*remaining_count)-- > 0
                 ? error_reply
                 : real_service->call(request);
    };
  }

  static ports::item_reply make_cancellation(std::string_view code) {
    return {"TransactionCanceledException",
            fmt::format(R"({{"CancellationReasons":[{{"Code":"{}"}}]}})", code)};
  }

  void SetUp() override { ASSERT_EQ(jobs.clear(), 0); }  // Creates the table.

  database direct_db = open(server.url());
};

TEST_F(dynamodb_queue_faults, a_resent_push_is_not_duplicated_after_its_job_is_removed) {
  const auto direct_queue = direct_db.queue<std::string>("mail", {.keep_finished = 0s});
  string_list received;
  resend_writes([&](std::string_view) {
    for (std::string& payload : drain_payloads(direct_queue))
      received.push_back(std::move(payload));
  });
  jobs.push("plain");
  EXPECT_FALSE(jobs.push("keyed", {.key = "k"}).duplicate);
  transaction tx;
  jobs.push(tx, "committed");
  EXPECT_TRUE(db.commit(tx));
  EXPECT_THAT(received, ElementsAre("plain", "keyed", "committed"));
  EXPECT_THAT(drain_payloads(direct_queue), IsEmpty());
}

TEST_F(dynamodb_queue_faults, resent_writes_report_what_their_first_attempt_did) {
  resend_writes();
  for (const auto retention : {0h, 1h}) {
    for (const char* key : {"", "k"}) {
      const auto mail = db.queue<std::string>("mail", {.keep_finished = retention});
      const job_id id = mail.push("tea", {.key = key}).id;
      EXPECT_TRUE(mail.try_take()->release());
      EXPECT_TRUE(mail.try_take()->retry("again", 0ms));
      EXPECT_TRUE(mail.try_take()->bury("failed"));
      EXPECT_TRUE(mail.redrive(id));
      auto job = mail.try_take().value();
      EXPECT_EQ(job.attempt(), 1);
      EXPECT_EQ(job.fence(), 4);
      EXPECT_TRUE(job.ack());

      EXPECT_TRUE(mail.cancel(mail.push("tea", {.key = key}).id));
      mail.push_all({"a", "b", "c"});
      transaction tx;
      mail.try_take()->ack(tx);
      EXPECT_TRUE(db.commit(tx));
      EXPECT_THAT(drain_payloads(mail), ElementsAre("b", "c"));
    }
  }
}

TEST_F(dynamodb_queue_faults, a_resent_notification_signals_one_waiter_and_wakes_it_at_once) {
  const condition shared = db.condition("c");
  resend_writes();
  const auto wait = [&](const std::stop_token& stop) { std::ignore = shared.wait(stop); };
  std::promise<void> has_returned;
  const test_thread first{[&](const std::stop_token& stop) {
    wait(stop);
    has_returned.set_value();
  }};
  ASSERT_TRUE(wait_until([&] { return shared.waiters() == 1; }));
  const test_thread second{wait};
  ASSERT_TRUE(wait_until([&] { return shared.waiters() == 2; }));
  shared.notify_one();
  EXPECT_EQ(has_returned.get_future().wait_for(60s), std::future_status::ready);
  EXPECT_EQ(shared.waiters(), 1);
}

TEST_F(dynamodb_queue_faults, conflicts_and_unprocessed_deletes_are_retried) {
  inject_error("TransactWriteItems", 2, make_cancellation("TransactionConflict"));
  jobs.push("tea");
  inject_error("UpdateItem", 4, {"TransactionConflictException", "{}"});
  EXPECT_THAT(drain_payloads(jobs), ElementsAre("tea"));

  handle_request = [this, has_deferred = false](const ports::item_request& request) mutable {
    if (request.operation != "BatchWriteItem" || std::exchange(has_deferred, true)) {
      return real_service->call(request);
    }
    const std::string all = json::document{request.body}.root()["RequestItems"].text();
    return ports::item_reply{.body = fmt::format(R"({{"UnprocessedItems":{}}})", all)};
  };
  EXPECT_EQ(db.get_backend()->jobs->prune({}, {"mail"}, 0s, 10, {}), 1);
  EXPECT_THAT(list_queues(db), IsEmpty());
}

TEST_F(dynamodb_queue_faults, a_failing_renewal_does_not_affect_other_leases) {
  jobs.push_all(make_numbered_payloads(20));
  handle_request = [this](const ports::item_request& request) {
    if (request.context.has_deadline() && request.body.contains(":expected_fence") &&
        request.body.contains("0000000000000001000")) {
      throw error{errc::unavailable, "this item is throttled"};
    }
    return real_service->call(request);
  };
  const auto leased_jobs = db.queue<std::string>("mail", {.lease = 1s}).take_batch(20);
  ASSERT_EQ(leased_jobs.at(0).id(), 1000);
  EXPECT_TRUE(wait_until([&] {
    return leased_jobs[0].lease_lost() && jobs.stats().leased == 19 &&
           std::ranges::count_if(leased_jobs, &job_handle::lease_lost) == 1;
  }));
}

TEST_F(dynamodb_queue_faults, groups_of_the_largest_jobs_stay_within_the_limits_of_a_request) {
  handle_request = [this](const ports::item_request& request) {
    EXPECT_LE(request.body.size(), 16 << 20);
    return real_service->call(request);
  };
  const auto mail = db.queue<std::string>(std::string(255, '/'));
  const std::string text(4096, 'x');
  // Together they are over the 4 MB of one transaction.
  mail.push_all(string_list(12, std::string(mail.max_payload(), '"')), {.status = text});
  for (const auto& job : mail.take_batch(12)) EXPECT_TRUE(job.retry(text, 0ms));
  EXPECT_EQ(drain_payloads(mail).size(), 12);
  EXPECT_EQ(mail.cleanup(0s), 12);
}

TEST_F(dynamodb_queues, queues_are_cleaned_up_together_as_their_jobs_expire) {
  const auto short_retention = db.queue<std::string>("alerts", {.keep_finished = 1ms, .shards = 3});
  for (const auto& target : {jobs, short_retention}) {
    for (const std::string& payload : make_numbered_payloads(3)) target.push(payload);
    EXPECT_TRUE(target.try_take()->ack());
  }
  std::this_thread::sleep_for(2ms);
  EXPECT_EQ(cleanup_queues(db), 1);
  EXPECT_EQ(cleanup_queues(db, 1h), 0);
  EXPECT_EQ(cleanup_queues(db, 0s), 1);
  EXPECT_EQ(jobs.size() + short_retention.size(), 4);
}

TEST_F(dynamodb_queue_faults, a_bulk_push_that_fails_midway_reports_the_pushed_count) {
  handle_request = [this, sent = 0](const ports::item_request& request) mutable {
    if (request.operation == "TransactWriteItems" && ++sent > 1) {
      throw error{errc::unavailable, "injected outage"};
    }
    return real_service->call(request);
  };
  EXPECT_FAILS(jobs.push_all(make_numbered_payloads(150)), outcome_unknown, "first 100 of 150",
               "outage");
  EXPECT_FAILS(jobs.push("tea"), unavailable, "outage");
  EXPECT_EQ(jobs.size(), 100);
}

TEST_F(dynamodb_queue_faults, a_full_shard_deletes_finished_jobs_only) {
  const ports::item_reply full{"ItemCollectionSizeLimitExceededException", "{}"};
  const job_id first = jobs.push("first").id;
  ASSERT_TRUE(jobs.try_take()->ack());
  inject_error("TransactWriteItems", 1, make_cancellation("ItemCollectionSizeLimitExceeded"));
  const job_id second = jobs.push("second").id;
  EXPECT_FALSE(jobs.find(first));
  jobs.push_all({"third", "fourth"});
  ASSERT_TRUE(jobs.try_take()->ack());
  inject_error("UpdateItem", 1, full);
  EXPECT_TRUE(jobs.try_take()->release());
  EXPECT_FALSE(jobs.find(second));
  inject_error("UpdateItem", 1, full);
  EXPECT_FAILS(jobs.push("fifth"), storage, "10 GB", "more shards");
  EXPECT_THAT(drain_payloads(jobs), ElementsAre("third", "fourth"));
}

}  // namespace
}  // namespace trestle::testing
