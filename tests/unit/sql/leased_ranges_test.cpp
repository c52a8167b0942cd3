// Claims beside many leased jobs. Cost is counted in rows or instructions, not in time.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sqlite3.h>

#include <algorithm>

#include "backends/sqlite/external_session.hpp"
#include "sql/jobs/store.hpp"
#include "support/backends.hpp"
#include "support/process.hpp"
#include "unit/sql/storage.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;
using change_kind = ports::lease_change::kind;

/// One connection, whose work is counted, and a second store that stands for another process.
class leased_ranges : public ::testing::TestWithParam<backend> {
 protected:
  leased_ranges() {
    if (storage.dialect.is_server) return;
    storage.database->write({}, [&](sql::session& writer) {
      const auto count = [](void* counter) { return ++*static_cast<std::int64_t*>(counter), 0; };
      sqlite3_progress_handler(dynamic_cast<sqlite::external_session&>(writer).get_handle(), 5,
                               count, &sqlite_work_);
    });
  }

  /// The rows that a server has read, or a fifth of the instructions that SQLite has run.
  [[nodiscard]] std::int64_t get_total_work() const {
    std::int64_t total = sqlite_work_;
    if (!storage.dialect.is_server) return total;
    storage.database->read_latest({}, [&](sql::session& reader) {
      reader.query(
          "SHOW SESSION STATUS WHERE variable_name IN "
          "('Handler_read_key', 'Handler_read_next', 'Handler_read_prev')",
          {}, [&](const sql::row& result) { return total += result.integer(1), true; });
    });
    return total;
  }

  [[nodiscard]] std::int64_t measure_work(detail::function_ref<void()> call) const {
    const std::int64_t before = get_total_work();
    call();
    return get_total_work() - before;
  }

  ports::claim_reply claim_jobs(ports::job_store& target, std::size_t limit = 1,
                                std::chrono::microseconds lease = 1h) const {
    return target.complete_and_claim({}, queue, {},
                                     ports::claim_request{.limit = limit, .lease = lease});
  }

  static ports::lease_change make_change(const job_record& job, change_kind action) {
    return {
        .of = {.id = job.id, .fence = job.fence, .priority = job.priority, .attempt = job.attempt},
        .action = action};
  }

  void complete_job(ports::job_store& target, const job_record& job, change_kind action) const {
    const std::array changes{make_change(job, action)};
    EXPECT_THAT(target.complete_and_claim({}, queue, changes, std::nullopt).refused,
                ::testing::IsEmpty());
  }

  /// Pushes `count` jobs, a multiple of 1,000, and leases them in the other store. Returns the
  /// last.
  job_record lease_new_jobs(std::size_t count, std::int32_t priority = 0) {
    other.push({}, queue, "", std::vector<ports::new_job>(count, {.priority = priority}));
    job_record last;
    for (; count > 0; count -= 1000) last = claim_jobs(other, 1000).jobs.at(999).record;
    return last;
  }

  /// Returns once claims skip the leased jobs.
  void wait_until_skipped() {
    ASSERT_TRUE(wait_until([&] {
      const auto claim_repeatedly = [&] {
        for (int round = 0; round < 5; ++round) EXPECT_TRUE(claim_jobs(store).jobs.empty());
      };
      return measure_work(claim_repeatedly) < 1000;
    }));
  }

  [[nodiscard]] job_id claim_next_id() {
    const ports::claim_reply reply = claim_jobs(store);
    return reply.jobs.empty() ? 0 : reply.jobs.front().record.id;
  }

 private:
  std::int64_t sqlite_work_ = 0;

 protected:
  const ports::queue_id queue{"mail"};
  temporary_database temporary{GetParam()};
  sql::storage storage = open_storage(temporary.url("pool_size=1"));
  sql::storage other_storage = open_storage(temporary.url());
  sql::jobs::store store{make_job_driver(storage)};
  sql::jobs::store other{make_job_driver(other_storage)};
};
INSTANTIATE_TEST_SUITE_P(backends, leased_ranges, ::testing::ValuesIn(get_sql_backends()),
                         get_backend_suffix);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(leased_ranges);

TEST_P(leased_ranges, take_and_ack_cost_is_flat_with_50000_other_jobs_leased) {
  const auto measure_median_work = [&] {
    std::vector<std::int64_t> samples(101);
    for (std::int64_t& sample : samples) {
      const job_id id = other.push({}, queue, "", std::array{ports::new_job{}}).front().id;
      sample = measure_work([&] {
        const job_record job = claim_jobs(store).jobs.at(0).record;
        EXPECT_EQ(job.id, id);
        complete_job(store, job, change_kind::ack);
        EXPECT_TRUE(claim_jobs(store).jobs.empty());
      });
    }
    std::ranges::sort(samples);
    return samples[samples.size() / 2];
  };
  const std::int64_t baseline = measure_median_work();
  lease_new_jobs(10'000, 1);
  lease_new_jobs(30'000, 0);
  lease_new_jobs(10'000, -1);
  const std::int64_t loaded = measure_median_work();
  RecordProperty("work", fmt::format("{} alone, {} beside leased jobs", baseline, loaded));
  EXPECT_GT(baseline, 0);
  EXPECT_LT(loaded, baseline + 300);
}

TEST_P(leased_ranges, job_that_becomes_claimable_inside_a_range_goes_first) {
  const job_record released = lease_new_jobs(1000);
  const job_record retried = lease_new_jobs(1000);
  const job_record buried = lease_new_jobs(1000);
  lease_new_jobs(1000);
  complete_job(other, buried, change_kind::bury);
  const auto expect_first = [&](const job_record& expected, const auto& make_claimable) {
    wait_until_skipped();
    make_claimable();
    const job_id later = other.push({}, queue, "", std::array{ports::new_job{}}).front().id;
    EXPECT_EQ(claim_next_id(), expected.id);
    EXPECT_EQ(claim_next_id(), later);
  };
  expect_first(released, [&] { complete_job(other, released, change_kind::release); });
  expect_first(buried, [&] { EXPECT_EQ(other.redrive({}, queue, buried.id, {}), 1); });
  expect_first(retried, [&] {
    complete_job(other, retried, change_kind::retry);
    // The other store promotes it, and claims only this job.
    other.push({}, queue, "", std::array{ports::new_job{.priority = 1}});
    EXPECT_EQ(claim_jobs(other).jobs.at(0).record.priority, 1);
  });
}

TEST_P(leased_ranges, job_released_with_a_claim_is_claimed_by_it) {
  const job_record released = lease_new_jobs(2000);
  lease_new_jobs(2000);
  wait_until_skipped();
  const std::array changes{make_change(released, change_kind::release)};
  const auto reply =
      store.complete_and_claim({}, queue, changes, ports::claim_request{.lease = 1h});
  EXPECT_EQ(reply.jobs.at(0).record.id, released.id);
}

TEST_P(leased_ranges, lease_that_expires_inside_a_range_is_claimed_at_once) {
  lease_new_jobs(2000);
  const job_record expiring = lease_new_jobs(1000);
  lease_new_jobs(1000);
  auto renewal = make_change(expiring, change_kind::extend);
  renewal.period = 2s;
  other.renew_leases({}, queue, std::array{renewal});
  // Every claim that starts after the expiry must return the job.
  for (bool has_expired = false;;) {
    has_expired = other.find_job({}, queue, expiring.id).value().state == job_state::ready;
    const ports::claim_reply reply = claim_jobs(store);
    if (!reply.jobs.empty()) {
      EXPECT_EQ(reply.jobs.front().record.id, expiring.id);
      break;
    }
    ASSERT_FALSE(has_expired);
    ASSERT_LE(reply.next_due.value(), 2s);
  }
}

TEST_P(leased_ranges, push_that_commits_late_is_not_skipped) {
  if (!storage.dialect.is_server) GTEST_SKIP() << "SQLite has one writer at a time.";
  lease_new_jobs(4000);
  wait_until_skipped();
  job_id late_id = 0;
  sql::jobs::job_driver& driver = other.prepare_driver({});
  other_storage.database->write({}, [&](sql::session& writer) {
    late_id = driver.insert_jobs(writer, {queue.name, "", std::array{ports::new_job{}}}).front().id;
    lease_new_jobs(4000);
    for (int round = 0; round < 100; ++round) EXPECT_EQ(claim_next_id(), 0);
  });
  EXPECT_EQ(claim_next_id(), late_id);
}

}  // namespace
}  // namespace trestle::testing
