#include "trestle/condition.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <future>
#include <thread>

#include "backends/mysql/listener_table.hpp"
#include "support/backends.hpp"
#include "support/fails.hpp"
#include "support/private_server.hpp"
#include "support/process.hpp"
#include "support/sql.hpp"
#include "support/test_thread.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

/// Any wait that lasts this long has lost its wake-up.
constexpr auto max_wait = 40s;

/// Plays every other move of a count that is kept in the file at `board`.
void play_moves(const std::string& location, const std::string& board, int first_move, int moves) {
  const auto counter = open_sql(board);
  const auto db = open(location);
  const auto mine = db.condition(fmt::format("player {}", first_move));
  const auto theirs = db.condition(fmt::format("player {}", 1 - first_move));
  for (int move = first_move; move < moves; move += 2) {
    const auto deadline = steady_clock::now() + max_wait;
    ASSERT_TRUE(mine.wait_until(deadline, [&] {
      return query_text(*counter, "SELECT n FROM moves") == std::to_string(move);
    }));
    ASSERT_LT(steady_clock::now(), deadline) << "move " << move;
    // So that notifications meet the other player at every stage of its wait.
    if (move % 3 == 0) std::this_thread::sleep_for(1us * (move * 7919LL % 1500));
    counter->write_one({}, "UPDATE moves SET n = n + 1", {});
    theirs.notify_one();
  }
}

const child_program player{"player", [](const arguments& given) {
                             play_moves(given[0], given[1], 1, std::stoi(given[2]));
                           }};

const child_program sleeper{"sleeper",
                            [](const arguments& given) { open(given[0]).condition("c").wait(); }};

const child_program notifier{"notifier", [](const arguments& given) {
                               const auto shared = open(given[0]).condition("c");
                               shared.notify_one();
                               if (given[1] == "exit") std::exit(0);
                             }};

/// A thread in a wait, which is stopped when this is destroyed.
class waiter {
 public:
  /// Returns once it has registered.
  explicit waiter(const condition& shared) {
    const std::size_t before = shared.waiters();
    std::packaged_task task{[shared](const std::stop_token& stop) { return shared.wait(stop); }};
    notified_ = task.get_future();
    thread_ = test_thread{std::move(task)};
    EXPECT_TRUE(wait_until([&] { return shared.waiters() > before; }));
  }

  [[nodiscard]] bool is_notified() const {
    return notified_.wait_for(max_wait) == std::future_status::ready && notified_.get();
  }
  /// Stops it, and says whether it was still waiting.
  [[nodiscard]] bool stop() {
    thread_.request_stop();
    return !notified_.get();
  }

 private:
  std::shared_future<bool> notified_;
  test_thread thread_;
};

class conditions : public ::testing::TestWithParam<backend> {
 protected:
  /// With connections of its own, like another process.
  [[nodiscard]] condition open_separately(std::string name = "c") const {
    return open(url).condition(std::move(name));
  }

  [[nodiscard]] process start_sleeper() const {
    const std::size_t before = shared.waiters();
    auto child = sleeper.start({url});
    EXPECT_TRUE(wait_until([&] { return shared.waiters() > before; }));
    return child;
  }

  [[nodiscard]] static bool is_polled() { return GetParam() == backend::dynamodb; }

  temporary_database storage{GetParam()};
  /// Where wake-ups are pushed, no recheck hides a lost one.
  std::string url =
      storage.url(is_polled() ? "poll_interval=10ms" : "recheck=never&table_prefix=custom_");
  database db = open(url);
  condition shared = db.condition("c");
};

TEST_P(conditions, a_notification_without_a_waiter_is_forgotten) {
  shared.notify_one();
  shared.notify_all();
  const auto start = steady_clock::now();
  EXPECT_FALSE(shared.wait_for(30ms));
  EXPECT_GE(steady_clock::now() - start, 30ms);
  EXPECT_FALSE(shared.wait_until(std::chrono::system_clock::now() + 1ms));
  EXPECT_FALSE(shared.wait_until(steady_clock::time_point::min(), [] { return false; }));
  EXPECT_TRUE(shared.wait_for(std::chrono::hours::max(), [] { return true; }));
  EXPECT_EQ(shared.waiters(), 0);
}

TEST_P(conditions, notify_one_wakes_only_the_longest_waiter) {
  const std::array handles{shared, open_separately(), open_separately()};
  std::vector<waiter> waiters;
  waiters.reserve(9);
  for (std::size_t n = 0; n < 9; ++n) waiters.emplace_back(handles[n * n % 5 % 3]);
  for (std::size_t n = 0; n < 8; ++n) {
    handles[n % 3].notify_one();
    ASSERT_TRUE(waiters[n].is_notified()) << n;
    EXPECT_EQ(shared.waiters(), 8 - n);
  }
  EXPECT_TRUE(waiters.back().stop());
  EXPECT_EQ(shared.waiters(), 0);
}

TEST_P(conditions, notify_all_wakes_every_process) {
  auto child = start_sleeper();
  const waiter near{shared};
  const waiter far{open_separately()};
  shared.notify_all();
  EXPECT_TRUE(near.is_notified());
  EXPECT_TRUE(far.is_notified());
  EXPECT_EQ(child.wait(), 0);
}

TEST_P(conditions, a_notification_between_the_test_and_the_sleep_is_kept) {
  const auto other = open_separately();
  int tests = 0;
  const auto deadline = steady_clock::now() + max_wait;
  EXPECT_TRUE(shared.wait_until(deadline, [&] {
    if (++tests == 1) other.notify_one();
    return tests > 1;
  }));
  EXPECT_LT(steady_clock::now(), deadline);
}

TEST_P(conditions, a_waiter_that_leaves_passes_its_signal_on) {
  std::optional<waiter> next;
  const auto throw_after_signal = [&]() -> bool {
    next.emplace(open_separately());
    shared.notify_one();
    throw error{errc::invalid_data, "gave up"};
  };
  EXPECT_FAILS(shared.wait(throw_after_signal), invalid_data, "gave up");
  EXPECT_TRUE(next->is_notified());
}

TEST_P(conditions, a_signal_that_meets_a_timeout_wakes_exactly_one) {
  const auto other = open_separately();
  for (int round = 0; round < 20; ++round) {
    std::atomic<bool> over = false;
    auto first = std::async(std::launch::async, [&] {
      const bool notified = shared.wait_for(15ms);
      over = true;
      return notified;
    });
    const auto start = steady_clock::now();
    while (!over && other.waiters() == 0) std::this_thread::yield();
    std::promise<void> registered;
    std::atomic<int> tests = 0;
    const test_thread second{[&](const std::stop_token& stop) {
      std::ignore = other.wait(stop, [&] {
        if (++tests == 1) registered.set_value();
        return tests > 1;
      });
    }};
    registered.get_future().wait();
    std::this_thread::sleep_until(start + 14ms + 150us * round);
    other.notify_one();
    if (first.get()) {
      EXPECT_EQ(other.waiters(), 1);
    } else {
      ASSERT_TRUE(wait_until([&] { return tests > 1; }, max_wait));
    }
  }
}

TEST_P(conditions, a_signal_passes_dead_and_frozen_waiters_even_beyond_a_timeout) {
  for (int n = 0; n < 3; ++n) start_sleeper().kill();
  auto frozen = start_sleeper();
  std::this_thread::sleep_for(100ms);
  frozen.signal(SIGSTOP);
  auto first = std::async(std::launch::async, [&] { return shared.wait_for(1500ms); });
  ASSERT_TRUE(wait_until([&] { return shared.waiters() == 5; }));
  waiter later{open_separately()};
  shared.notify_one();
  EXPECT_TRUE(first.get());
  EXPECT_EQ(shared.waiters(), 1);
  EXPECT_TRUE(later.stop());
  frozen.signal(SIGCONT);
  EXPECT_EQ(frozen.wait(), 0);
}

TEST_P(conditions, a_signal_is_not_passed_to_a_waiter_that_came_after_it) {
  std::optional<waiter> later;
  shared.wait([&] {
    shared.notify_one();
    later.emplace(shared);
    return true;
  });
  EXPECT_EQ(shared.waiters(), 1);
  EXPECT_TRUE(later->stop());
}

TEST_P(conditions, a_process_that_notifies_and_ends_still_wakes) {
  for (const char* ending : {"return", "exit"}) {
    const waiter here{shared};
    EXPECT_EQ(notifier.start({url, ending}).wait(), 0);
    EXPECT_TRUE(here.is_notified()) << ending;
  }
}

TEST_P(conditions, names_are_opaque_bytes) {
  const arguments names{"a+b",  "a b",    "A B",
                        "a b ", "a'\"\\", std::string{"a\0\xff", 3},
                        "a",    "%",      std::string(255, 'x')};
  const auto other = open(url);
  std::vector<waiter> waiters;
  waiters.reserve(names.size());
  for (const std::string& name : names) waiters.emplace_back(db.condition(name));
  for (std::size_t n = 0; n < names.size(); ++n) {
    EXPECT_EQ(other.condition(names[n]).waiters(), 1);
    other.condition(names[n]).notify_all();
    EXPECT_TRUE(waiters[n].is_notified()) << n;
  }
  EXPECT_FAILS(db.condition(""), invalid_argument, "1 to 255");
  EXPECT_FAILS(db.condition(std::string(256, 'x')), invalid_argument, "has 256");
}

TEST_P(conditions, polling_loses_nothing) {
  const std::string unpushed =
      is_polled() ? url : add_url_parameters(url, "wake=poll&poll_interval=20ms");
  const waiter polling{open(unpushed).condition("c")};
  shared.notify_one();
  EXPECT_TRUE(polling.is_notified());
}

TEST_P(conditions, a_thousand_threads_wait_on_a_few_connections) {
  std::atomic<int> tests = 0;
  std::atomic<bool> released = false;
  if (is_polled()) db = open(storage.url());  // At the usual interval, as there are so many.
  std::atomic<int> woken = 0;
  std::vector<test_thread> threads;
  threads.reserve(1000);
  for (int n = 0; n < 1000; ++n) {
    threads.emplace_back([&, n](const std::stop_token& stop) {
      woken += db.condition(std::to_string(n % 100))
                       .wait(stop,
                             [&] {
                               const bool ready = released;
                               ++tests;
                               return ready;
                             })
                   ? 1
                   : 0;
    });
  }
  ASSERT_TRUE(wait_until([&] { return tests >= 1000; }));
  if (GetParam() == backend::mariadb || GetParam() == backend::mysql) {
    constexpr int max_connection_count = 16 + 2 + 1;  // Pool, notifier and this query.
    EXPECT_LE(std::stoi(query_text(
                  *open_sql(url),
                  "SELECT count(*) FROM information_schema.processlist WHERE db = DATABASE()")),
              max_connection_count);
  }
  released = true;
  const auto other = open(url);
  for (int n = 0; n < 100; ++n) other.condition(std::to_string(n)).notify_all();
  EXPECT_TRUE(wait_until([&] { return woken == 1000; }, max_wait)) << woken;
}

TEST_P(conditions, two_processes_lose_no_wake_up) {
  const char* requested = std::getenv("TRESTLE_PING_PONGS");
  const int moves = 2 * (requested != nullptr ? std::stoi(requested) : (is_polled() ? 40 : 200));
  const temporary_database board{backend::sqlite};
  open_sql(board.url())->write_one({}, "CREATE TABLE moves AS SELECT 0 AS n", {});
  auto child = player.start({url, board.url(), std::to_string(moves)});
  ASSERT_NO_FATAL_FAILURE(play_moves(url, board.url(), 0, moves));
  EXPECT_EQ(child.wait(), 0);
}

INSTANTIATE_TEST_SUITE_P(backends, conditions, ::testing::ValuesIn(get_all_backends()),
                         get_backend_suffix);

class conditions_on_a_server : public ::testing::TestWithParam<backend> {};

TEST_P(conditions_on_a_server, waiters_keep_their_order_through_a_crash) {
  private_server server{GetParam()};
  const std::string url = server.url("recheck=never&connect_timeout=100ms");
  const auto shared = open(url).condition("c");
  const waiter first{shared};
  const waiter second{shared};
  const auto probe = open_sql(url);
  mysql::make_listener_migrator("trestle_").migrate({}, *probe);
  const auto is_pushed = [&] {
    return query_text(*probe,
                      "SELECT count(*) FROM trestle_listeners WHERE "
                      "IS_USED_LOCK(CONCAT('trestle-waiting-', listener))") == "1";
  };
  ASSERT_TRUE(wait_until(is_pushed));
  server.kill();
  EXPECT_FAILS(shared.wait(), unavailable);
  server.start();
  const auto other = open(url).condition("c");
  other.notify_one();
  EXPECT_TRUE(first.is_notified());
  EXPECT_EQ(other.waiters(), 1);
  EXPECT_TRUE(wait_until(is_pushed));
  other.notify_one();
  EXPECT_TRUE(second.is_notified());
}

INSTANTIATE_TEST_SUITE_P(servers, conditions_on_a_server, ::testing::ValuesIn(get_sql_servers()),
                         get_backend_suffix);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(conditions_on_a_server);

}  // namespace
}  // namespace trestle::testing
