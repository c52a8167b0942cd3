// Pushes and acks as steps of a transaction.
#include <fmt/format.h>

#include <future>
#include <thread>

#include "contract/queues/fixture.hpp"
#include "ports/backend.hpp"
#include "ports/committer.hpp"
#include "ports/job_store.hpp"
#include "trestle/table.hpp"

namespace trestle::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

ports::commit_reply commit_steps(const database& db, const transaction& writes,
                                 const texts& items = {}) {
  std::vector<std::shared_ptr<const ports::job_operation>> operations;
  for (const auto& step : writes.steps()) operations.push_back(std::get<1>(step));
  return db.get_backend()->committer->commit({}, items, operations);
}

/// A table of no declared type, and item writes for it.
class item_table {
 public:
  explicit item_table(database db) : db_{std::move(db)} { detail::create_if_missing(table_); }
  item_table(const item_table&) = delete;
  item_table& operator=(const item_table&) = delete;
  ~item_table() { EXPECT_NO_THROW(detail::drop_table(table_)); }

  [[nodiscard]] std::string make_insert(std::string_view id) const {
    return fmt::format(R"json({{"Put":{{"TableName":"{}",
        "Item":{{"pk":{{"S":"{}"}},"sk":{{"S":"order"}}}},
        "ConditionExpression":"attribute_not_exists(pk)"}}}})json",
                       name_, id);
  }
  [[nodiscard]] std::string scan_items() const {
    return db_.request("Scan", fmt::format(R"({{"TableName":"{}","ConsistentRead":true}})", name_));
  }

 private:
  database db_;
  std::string name_ = make_unique_name("orders");
  detail::table_ptr table_ = detail::open_table(db_.get_backend(), name_, layout::native, {});
};

TEST_P(queues, commit_applies_pushes_in_order_and_notifies_their_consumers) {
  const auto other = db.queue<std::string>(name + "2");
  auto waiter = std::async(std::launch::async, [&] { return other.take_for(test_timeout); });
  transaction writes;
  jobs.push(writes, "a", {.key = "k"});
  jobs.push(writes, "duplicate", {.key = "k"});
  other.push(writes, "elsewhere");
  jobs.push(writes, "b");
  EXPECT_EQ(waiter.wait_for(30ms), std::future_status::timeout);
  EXPECT_EQ(jobs.size(), 0);

  EXPECT_THAT(commit_steps(db, writes).refused_jobs, IsEmpty());
  EXPECT_EQ(waiter.wait_for(test_timeout / 3), std::future_status::ready);
  EXPECT_EQ(waiter.get()->value, "elsewhere");
  EXPECT_THAT(take_all(jobs), ElementsAre("a", "b"));
}

TEST_P(queues, steps_of_another_database_are_refused) {
  transaction writes;
  jobs.push(writes, "misdirected");
  const database other = open("sqlite::memory:");
  EXPECT_FAILS(other.commit(writes), invalid_argument, "another database");
  EXPECT_THAT(list_queues(other), IsEmpty());
}

TEST_P(queues, worker_retries_a_job_whose_transaction_did_not_commit) {
  const auto retrying = open_queue({.retry_delay = 1ms});
  const job_id id = retrying.push("tea").id;
  const auto commit_second_time = [&](job<std::string>& taken) {
    transaction writes;
    taken.ack(writes);
    if (taken.attempt() == 2) {
      EXPECT_TRUE(db.commit(writes));
    }
  };
  retrying.work(commit_second_time).drain();
  EXPECT_EQ(retrying.find(id)->attempt, 2);
}

struct payment {
  std::string id;
};
constexpr auto describe(tag<payment> /*type*/) {
  return schema{field<&payment::id>("id"), primary("payment", partition<&payment::id>)};
}

TEST_P(queues, worker_finishes_a_job_whose_transaction_was_a_replay) {
  const auto payments = db.table<payment>(name);
  payments.create_if_missing();
  const auto single_attempt = open_queue({.max_attempts = 1});
  single_attempt.push_all({"order 7", "order 7"});
  int replay_count = 0;
  const auto pay_once = [&](job<std::string>& taken) {
    transaction writes{taken.value};
    payments.put(writes, payment{taken.value});
    taken.ack(writes);
    const commit_result result = db.commit(writes);
    EXPECT_TRUE(result);
    replay_count += result.replayed ? 1 : 0;
  };
  single_attempt.work(pay_once).drain();
  EXPECT_EQ(replay_count, 1);
  EXPECT_EQ(payments.scan<payment>().consistent().count(), 1);
  EXPECT_EQ(single_attempt.stats().dead, 0);
  payments.drop();
}

TEST_P(queues, committed_ack_ends_the_delivery_even_if_the_handle_was_destroyed) {
  const job_id id = jobs.push("tea").id;
  {
    transaction writes;
    jobs.try_take()->ack(writes);
    EXPECT_EQ(jobs.find(id)->state, job_state::leased);
    EXPECT_THAT(commit_steps(db, writes).refused_jobs, IsEmpty());
  }
  EXPECT_EQ(jobs.find(id)->state, job_state::done);
  EXPECT_THAT(events.get_lines(), Not(::testing::Contains(HasSubstr("queue.retry"))));
}

TEST_P(queues, one_refused_step_rolls_back_items_pushes_and_acks) {
  item_table orders{db};
  jobs.push("first");
  auto job = jobs.try_take().value();
  transaction writes;
  jobs.push(writes, "follow-up");
  job.ack(writes);
  ASSERT_EQ(commit_steps(db, {}, {orders.make_insert("taken")}).items.failure, "");

  auto reply = commit_steps(db, writes, {orders.make_insert("fresh"), orders.make_insert("taken")});
  EXPECT_EQ(reply.items.failure, "TransactionCanceledException");
  EXPECT_EQ(jobs.find(job.id())->state, job_state::leased);
  EXPECT_EQ(jobs.size(), 0);

  reply = commit_steps(db, writes, {orders.make_insert("fresh")});
  EXPECT_EQ(reply.items.failure, "");
  EXPECT_EQ(jobs.find(job.id())->state, job_state::done);
  EXPECT_THAT(orders.scan_items(), HasSubstr("fresh"));

  EXPECT_THAT(commit_steps(db, writes, {orders.make_insert("stale")}).refused_jobs, ElementsAre(1));
  EXPECT_THAT(orders.scan_items(), Not(HasSubstr("stale")));
  EXPECT_THAT(take_all(jobs), ElementsAre("follow-up"));
}

}  // namespace
}  // namespace trestle::testing
