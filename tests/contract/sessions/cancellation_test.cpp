#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "support/backends.hpp"
#include "support/fails.hpp"
#include "support/sql.hpp"
#include "support/test_thread.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

/// The backend's own timeouts are so long that only cancellation can end a wait.
class cancellation : public ::testing::TestWithParam<backend> {
 protected:
  cancellation() { execute_sql(*db, "CREATE TABLE counter AS SELECT 0 AS n"); }

  [[nodiscard]] std::string get_url(const std::string& parameters = {}) const {
    return storage.url((GetParam() == backend::sqlite ? "busy_timeout=1h" : "timeout=1h") +
                       parameters);
  }
  [[nodiscard]] errc get_lock_error() const {
    return GetParam() == backend::sqlite ? errc::contention : errc::unavailable;
  }
  [[nodiscard]] std::string read_counter() const {
    return query_text(*db, "SELECT n FROM counter");
  }

  static constexpr auto increment = [](sql::session& writer) {
    writer.execute("UPDATE counter SET n = n + 1");
  };

  /// Expects `call` to block until a deadline ends it, and again until a stop request does.
  static void expect_cancellable(errc expected_code,
                                 detail::function_ref<void(const ports::call_context&)> call) {
    const ports::call_context timed{.deadline = make_deadline(300ms)};
    EXPECT_TRUE(check_failure([&] { call(timed); }, expected_code, {"deadline passed"}));
    EXPECT_TRUE(timed.is_cancelled());
    std::stop_source source;
    const test_thread stopper{[&] {
      std::this_thread::sleep_for(300ms);
      source.request_stop();
    }};
    EXPECT_TRUE(check_failure([&] { call({.stop = source.get_token()}); }, expected_code,
                              {"stop was requested"}));
  }

  temporary_database storage{GetParam()};
  std::shared_ptr<sql::database> db = open_sql(get_url());
};

TEST_P(cancellation, a_cancelled_call_does_not_run_its_body) {
  std::stop_source source;
  source.request_stop();
  const auto body = [](sql::session&) { FAIL(); };
  for (const ports::call_context& context : {ports::call_context{.deadline = steady_clock::now()},
                                             ports::call_context{.stop = source.get_token()}}) {
    EXPECT_FAILS(db->read(context, body), unavailable);
    EXPECT_FAILS(db->read_latest(context, body), unavailable);
    EXPECT_FAILS(db->write(context, body), unavailable);
    EXPECT_FAILS(db->write_autocommit(context, body), unavailable);
  }
}

TEST_P(cancellation, ends_a_wait_for_another_connections_lock) {
  const auto other = open_sql(get_url());
  db->write({}, [&](sql::session& holder) {
    increment(holder);
    expect_cancellable(get_lock_error(),
                       [&](const auto& context) { other->write(context, increment); });
  });
  other->write({}, increment);
  EXPECT_EQ(read_counter(), "2");
}

TEST_P(cancellation, ends_a_wait_behind_another_threads_write) {
  db->write({}, [&](sql::session& holder) {
    increment(holder);
    const test_thread caller{[&] {
      expect_cancellable(get_lock_error(),
                         [&](const auto& context) { db->write(context, increment); });
    }};
  });
  EXPECT_EQ(read_counter(), "1");
}

TEST_P(cancellation, ends_a_wait_for_the_pool) {
  const auto single = open_sql(get_url("&pool_size=1"));
  single->read({}, [&](sql::session& /*holder*/) {
    expect_cancellable(errc::unavailable,
                       [&](const auto& context) { single->read(context, [](sql::session&) {}); });
  });
  EXPECT_EQ(query_text(*single, "SELECT n FROM counter"), "0");
}

TEST_P(cancellation, an_unused_stop_token_never_ends_a_wait_for_the_pool) {
  const auto contended = open_sql(get_url("&pool_size=2"));
  const std::stop_source source;
  std::vector<test_thread> threads(32);
  for (auto& thread : threads) {
    thread = test_thread{[&] {
      for (int round = 0; round < 500; ++round) {
        contended->read_latest({.stop = source.get_token()},
                               [](sql::session&) { std::this_thread::yield(); });
      }
    }};
  }
}

TEST_P(cancellation, does_not_affect_concurrent_calls_or_misreport_an_outcome) {
  std::atomic<int> committed_count = 0;
  std::atomic<int> unknown_count = 0;
  std::vector<test_thread> threads(8);
  for (std::size_t index = 0; index < threads.size(); ++index) {
    threads[index] = test_thread{[&, has_deadline = index % 2 == 1] {
      for (int round = 0; round < 40; ++round) {
        try {
          db->write({.deadline = has_deadline ? make_deadline(100us * round) : no_deadline},
                    increment);
          ++committed_count;
        } catch (const error& failure) {
          EXPECT_TRUE(has_deadline) << failure.what();
          if (failure.code() == errc::outcome_unknown) ++unknown_count;
        }
      }
    }};
  }
  threads.clear();
  EXPECT_GE(std::stoi(read_counter()), committed_count);
  EXPECT_LE(std::stoi(read_counter()), committed_count + unknown_count);
}

INSTANTIATE_TEST_SUITE_P(backends, cancellation, ::testing::ValuesIn(get_sql_backends()),
                         get_backend_suffix);

}  // namespace
}  // namespace trestle::testing
