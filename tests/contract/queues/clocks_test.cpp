// Machines whose clocks disagree. The linker sends every reading of the system clock here.
#include <chrono>

#include "contract/queues/fixture.hpp"
#include "ports/backend.hpp"
#include "ports/job_store.hpp"
#include "trestle/manual_clock.hpp"

namespace trestle::testing {
namespace {

thread_local std::chrono::seconds clock_offset{};

/// What `call` returns on a machine whose clock is wrong by `offset`.
auto call_with_clock_offset(std::chrono::seconds offset, const auto& call) {
  clock_offset = offset;
  auto result = call();
  clock_offset = {};
  return result;
}

}  // namespace

std::chrono::system_clock::time_point get_true_time() asm(
    "__real__ZNSt6chrono3_V212system_clock3nowEv");
std::chrono::system_clock::time_point get_skewed_time() asm(
    "__wrap__ZNSt6chrono3_V212system_clock3nowEv");
std::chrono::system_clock::time_point get_skewed_time() { return get_true_time() + clock_offset; }

namespace {

TEST_P(queues, order_is_independent_of_the_clocks_of_producers) {
  for (const auto offset : {2min, 0min, -2min}) {
    call_with_clock_offset(offset, [&] { return jobs.push(std::to_string(offset.count())); });
  }
  EXPECT_THAT(take_all(jobs), ::testing::ElementsAre("2", "0", "-2"));
}

TEST_P(queues, skewed_clock_ends_no_lease_and_no_delay_early) {
  if (GetParam() == backend::sqlite)
    GTEST_SKIP() << "All processes of a SQLite file share one clock.";
  const auto open_on_new_machine = [&] {
    return open(url()).queue<std::string>(name, {.lease = 2min});
  };
  const auto leased = call_with_clock_offset(-3min, [&] {
    const auto behind = open_on_new_machine();
    behind.push("later", {.delay = 2min});
    behind.push("now");
    return behind.try_take();
  });
  EXPECT_FALSE(jobs.try_take());
  EXPECT_FALSE(call_with_clock_offset(3min, [&] { return open_on_new_machine().try_take(); }));
  // This clock changes while the handle is in use.
  EXPECT_FALSE(call_with_clock_offset(3min, [&] { return jobs.try_take(); }));
  EXPECT_LT(std::chrono::abs(leased->info().pushed_at - get_true_time()), 1min);
  EXPECT_TRUE(leased->ack());
}

TEST(manual_queue_clock, moves_delays_retries_leases_and_retention) {
  const manual_clock clock{timestamp{1000h}};
  const database db = open("sqlite::memory:", {.clock = clock});
  const auto jobs = db.queue<std::string>("mail", {.keep_finished = 24h});
  const auto expect_ready_after = [&](std::chrono::hours duration) {
    clock.advance(duration - 1us);
    EXPECT_FALSE(jobs.peek());
    EXPECT_FALSE(jobs.try_take());
    clock.advance(1us);
    EXPECT_EQ(jobs.stats().ready, 1);
  };
  const job_id id = jobs.push("tea", {.delay = 4h}).id;
  EXPECT_EQ(jobs.find(id)->pushed_at, timestamp{1000h});
  expect_ready_after(4h);
  EXPECT_TRUE(jobs.try_take().value().retry("failed", 2h));
  expect_ready_after(2h);

  // A lease that no handle renews.
  const ports::claim_request request{.lease = 3h};
  ASSERT_EQ(db.get_backend()->jobs->complete_and_claim({}, {"mail"}, {}, request).jobs.size(), 1);
  expect_ready_after(3h);
  EXPECT_TRUE(jobs.try_take().value().ack());
  EXPECT_EQ(jobs.find(id)->finished_at, timestamp{1009h});

  clock.advance(24h - 1us);
  EXPECT_EQ(jobs.cleanup(), 0);
  clock.advance(1us);
  jobs.cleanup();
  EXPECT_FALSE(jobs.find(id));
}

}  // namespace
}  // namespace trestle::testing
