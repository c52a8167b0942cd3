// The shop example under SIGKILL, and the limits of a transaction with jobs.
// TRESTLE_TEST_KILLS=500 makes a long run.
#include <gmock/gmock.h>

#include <csignal>
#include <cstdlib>
#include <map>
#include <random>
#include <set>
#include <thread>

#include "shop/model.hpp"
#include "support/backends.hpp"
#include "support/fails.hpp"
#include "support/process.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;
using ::shop::account;
using ::shop::order;
using ::testing::ElementsAre;

class shop : public ::testing::TestWithParam<backend> {
 protected:
  void SetUp() override { ASSERT_EQ(start_shop({"open"}).wait(), 0); }
  void TearDown() override { store.records.drop(); }

  [[nodiscard]] process start_shop(const arguments& extra_arguments) const {
    arguments command{TRESTLE_SHOP_PROGRAM, url, name};
    command.insert(command.end(), extra_arguments.begin(), extra_arguments.end());
    return process{command};
  }

  /// Kills producers and workers at random moments, and returns the orders that were confirmed.
  [[nodiscard]] std::set<std::string> run_with_random_kills(int min_round_count) const {
    std::set<std::string> confirmed;
    std::minstd_rand random{std::random_device{}()};
    const auto kill = [&](process& child) {
      std::this_thread::sleep_for(1us * (random() % 25'000));
      child.signal(SIGKILL);
      while (auto number = child.read_line()) confirmed.insert(std::move(*number));
      EXPECT_EQ(child.wait(), 128 + SIGKILL);
    };
    int interrupted = 0;
    for (int round = 0; (round < min_round_count || interrupted < 3) && !HasFailure(); ++round) {
      std::array workers{start_shop({"work"}), start_shop({"work"})};
      std::array buyers{start_shop({"buy", "999999"}), start_shop({"buy", "999999"})};
      for (process& buyer : buyers) confirmed.insert(buyer.read_line().value());
      for (process& buyer : buyers) kill(buyer);
      for (process& worker : workers) kill(worker);
      // Until some kills are known to have hit a worker that held a job.
      if (store.receipts.stats().leased > 0) ++interrupted;
    }
    return confirmed;
  }

  std::string url = get_shared_database(GetParam()).url();
  std::string name = make_unique_name("shop");
  ::shop::store store{url, name};
};

TEST_P(shop, every_committed_order_is_credited_once_though_processes_are_killed) {
  const char* const kills = std::getenv("TRESTLE_TEST_KILLS");
  std::set<std::string> unseen =
      run_with_random_kills(kills != nullptr ? std::stoi(kills) / 4 : 10);
  ASSERT_EQ(start_shop({"drain"}).wait(), 0);

  std::int64_t orders = 0;
  std::map<std::int64_t, std::int64_t> spent;
  for (const order& placed : store.records.scan<order>().consistent()) {
    EXPECT_EQ(placed.times_credited, 1) << placed.number;
    ++orders;
    spent[placed.account_id] += placed.amount;
    unseen.erase(placed.number);
  }
  EXPECT_THAT(unseen, ::testing::IsEmpty());
  for (const account& owner : store.records.scan<account>().consistent()) {
    EXPECT_EQ(owner.points, spent[owner.id]) << owner.id;
  }
  EXPECT_EQ(start_shop({"audit"}).wait(), 0);
  // Every job is done, and there is one for each order.
  EXPECT_EQ(store.receipts.cleanup(0s), orders);
  EXPECT_EQ(store.receipts.clear(), 0);
}

TEST_P(shop, audit_finds_an_uncredited_order_and_a_receipt_without_one) {
  ASSERT_EQ(start_shop({"buy", "2"}).wait(), 0);
  store.receipts.push({1, "no such order", 5});
  EXPECT_THAT(start_shop({"audit"}).read_line().value(),
              ::testing::StartsWith("2 orders, 2 not credited exactly once"));
  ASSERT_EQ(start_shop({"drain"}).wait(), 0);
  process audit = start_shop({"audit"});
  EXPECT_EQ(audit.read_line(),
            "2 orders, 0 not credited exactly once, 0 wrong balances, 1 dead receipts");
  EXPECT_EQ(audit.wait(), 1);
}

TEST_P(shop, a_job_passes_its_key_to_a_successor_and_is_acknowledged_only_once) {
  const auto jobs = store.db.queue<std::string>(name);
  jobs.push("first", {.key = "k"});
  const job_id holder = jobs.push("holder", {.priority = -1, .key = "taken"}).id;
  auto job = jobs.try_take().value();
  transaction twice;
  job.ack(twice);
  job.ack(twice);
  EXPECT_THAT(store.db.commit(twice).refused, ElementsAre(1));

  transaction tx;
  jobs.push(tx, "second", {.key = "k"});
  jobs.push(tx, "duplicate", {.key = "taken"});
  job.ack(tx);
  store.records.insert(tx, account{99});
  ASSERT_TRUE(store.db.commit(tx));
  EXPECT_TRUE(store.records.get(key<account>{99}, consistent));
  EXPECT_EQ(jobs.find(jobs.push("", {.key = "k"}).id)->payload, "second");
  EXPECT_EQ(jobs.push("", {.key = "taken"}).id, holder);
  EXPECT_EQ(jobs.size(), 2);
  EXPECT_THAT(store.db.commit(tx).reasons,
              ElementsAre(refusal::lease_lost, refusal::already_exists));
}

TEST_P(shop, a_transaction_has_the_same_limits_everywhere) {
  const auto jobs = store.db.queue<std::string>(name);
  transaction many;
  for (int n = 0; n < 50; ++n) jobs.push(many, "", {.key = std::to_string(n)});
  EXPECT_TRUE(store.db.commit(many));
  jobs.push(many, "");
  EXPECT_FAILS(store.db.commit(many), invalid_argument, "100 items", "101");
  EXPECT_EQ(jobs.clear(), 50);

  const std::string largest(384 << 10, 'x');
  transaction oversized;
  for (int n = 0; n < 10; ++n) jobs.push(oversized, largest, {.status = std::string(4096, 's')});
  EXPECT_TRUE(store.db.commit(oversized));
  jobs.push(oversized, largest);
  EXPECT_FAILS(store.db.commit(oversized), invalid_argument, "4 MB");

  jobs.push(largest);
  transaction acks;
  for (auto& job : jobs.take_batch(11)) job.ack(acks);
  EXPECT_FAILS(store.db.commit(acks), invalid_argument, "4 MB");

  transaction one;
  EXPECT_FAILS((jobs.push(one, largest + "x"), store.db.commit(one)), invalid_argument, "payload");
  EXPECT_EQ(jobs.clear(), 11);
}

TEST_P(shop, the_observer_receives_the_capacity_of_a_commit) {
  double units = 0;
  const database observed = open(url, {.observer = [&](const event& request) {
                                   if (request.operation == "TransactWriteItems")
                                     units = request.consumed_capacity;
                                 }});
  transaction tx;
  observed.table<account, order>(name).insert(tx, account{99});
  observed.queue<std::string>(name).push(tx, "welcome");
  ASSERT_TRUE(observed.commit(tx));
  EXPECT_GE(units, 2);
}

INSTANTIATE_TEST_SUITE_P(backends, shop, ::testing::ValuesIn(get_all_backends()),
                         get_backend_suffix);

}  // namespace
}  // namespace trestle::testing
