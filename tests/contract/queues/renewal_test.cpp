// Leases outlast what befalls one connection or one row.
#include <fmt/format.h>

#include <atomic>
#include <optional>

#include "contract/queues/fixture.hpp"
#include "core/url.hpp"
#include "ports/backend.hpp"
#include "ports/job_store.hpp"
#include "support/sql.hpp"
#include "support/tcp_relay.hpp"

namespace trestle::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// A way to a server on which the open connections can go silent, as when a router forgets them.
class forgetful_router {
 public:
  explicit forgetful_router(std::uint16_t port)
      : relay{port, [this, number = -1](sender /*from*/, std::string& piece) mutable {
                if (number < 0) number = opened_++;
                if (number < first_heard_) piece.clear();
                return true;
              }} {}

  void forget() { first_heard_ = opened_.load(); }
  void remember() { first_heard_ = 0; }

 private:
  std::atomic<int> opened_ = 0;
  std::atomic<int> first_heard_ = 0;

 public:
  tcp_relay relay;
};

TEST_P(queues, leases_are_renewed_although_every_open_connection_goes_silent) {
  if (GetParam() == backend::sqlite) GTEST_SKIP() << "It has no connections.";
  trestle::url direct{url()};
  const auto endpoint = direct.take_parameter("endpoint");
  if (GetParam() == backend::dynamodb && !endpoint.value_or("").starts_with("http://127.0.0.1:")) {
    GTEST_SKIP() << "The relay reaches only loopback.";
  }
  forgetful_router router{*(endpoint ? trestle::url{*endpoint} : direct).port};
  const std::string relayed =
      endpoint
          ? fmt::format("dynamodb://{}?endpoint=http://127.0.0.1:{}&queue_table={}", direct.host,
                        router.relay.port(), *direct.take_parameter("queue_table"))
          : router.relay.reroute(url()) + "?table_prefix=own_&wake=poll";
  std::atomic<int> renewals = 0;
  const auto count = [&](const event& seen) {
    if (seen.operation == "queue.renew" && seen.failure.empty()) ++renewals;
  };
  const auto far =
      open(relayed + "&timeout=10min", {.observer = count}).queue<std::string>(name, {.lease = 2s});
  jobs.push_all(make_numbered_payloads(8));
  auto held = far.take_batch(8);
  ASSERT_EQ(held.size(), 8);

  router.forget();
  // One may have been answered already.
  EXPECT_TRUE(wait_until([&, before = renewals.load()] { return renewals > before + 1; }));
  EXPECT_TRUE(wait_until([&] { return jobs.stats().leased == 8 && !held.back().lease_lost(); }));
  router.remember();
  EXPECT_THAT(far.ack_all(held), IsEmpty());
}

TEST_P(queues, locked_row_holds_up_the_renewal_of_no_other) {
  if (GetParam() == backend::sqlite || GetParam() == backend::dynamodb) {
    GTEST_SKIP() << "It has no row locks.";
  }
  ports::job_store& store = *db.get_backend()->jobs;
  jobs.push_all({"locked", "free", "stale"});
  std::vector<ports::lease_change> renewals;
  for (const auto& [job, locator, abandoned] :
       store.complete_and_claim({}, {name}, {}, ports::claim_request{.limit = 3, .lease = 1us})
           .jobs) {
    renewals.push_back({{job.id, job.fence}, ports::lease_change::kind::extend, 9s});
  }
  ++renewals.at(2).of.fence;
  open_sql(get_shared_database(GetParam()).url())->write({}, [&](sql::session& intruder) {
    intruder.execute(
        fmt::format("UPDATE own_jobs SET status = 'x' WHERE id = {}", renewals[0].of.id));
    const auto reply = store.renew_leases({}, {name}, renewals);
    EXPECT_THAT(reply.postponed, ElementsAre(0));
    EXPECT_THAT(reply.refused, ElementsAre(2));
    EXPECT_NE(reply.failure_message, "");
    EXPECT_EQ(jobs.stats().leased, 1);
  });
  EXPECT_THAT(store.renew_leases({}, {name}, renewals).postponed, IsEmpty());
  EXPECT_EQ(jobs.stats().leased, 2);
}

}  // namespace
}  // namespace trestle::testing
