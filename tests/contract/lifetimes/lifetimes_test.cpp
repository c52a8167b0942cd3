// A job and an iterator that outlive their handles are tested with the queues and the records.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <future>
#include <thread>

#include "support/backends.hpp"
#include "support/fails.hpp"
#include "support/process.hpp"
#include "trestle/condition.hpp"
#include "trestle/queue.hpp"
#include "trestle/table.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

struct memo {
  std::string topic;
  std::string title = {};
};
constexpr auto describe(tag<memo> /*type*/) {
  return schema{field<&memo::topic>("topic"), field<&memo::title>("title"),
                primary("memo", partition<&memo::topic>, range<&memo::title>)};
}

/// Uses every part of a database, and so whatever static state those have.
void use_everything(const std::string& url, const std::string& name) {
  const database db = open(url);
  const memo entry{uuid::random().to_string() + std::string(1500, 't'), std::string(1000, 'n')};
  const auto memos = db.table<memo>(name);
  memos.put(entry);
  if (memos.query<memo>(entry.topic).consistent().count() != 1) std::abort();
  db.queue<std::string>(name + "_log").push("used");
  db.condition(name + "_used").notify_all();
}

class lifetimes : public ::testing::TestWithParam<backend> {
 protected:
  void SetUp() override { open(url).table<memo>(name).create_if_missing(); }
  void TearDown() override { open(url).table<memo>(name).drop(); }

  /// Through a database of its own, whose handle is gone at once.
  [[nodiscard]] queue<std::string> open_queue() const { return open(url).queue<std::string>(name); }

  std::string url = get_shared_database(GetParam()).url("poll_interval=25ms");
  std::string name = make_unique_name("life");
};

TEST_P(lifetimes, a_worker_outlives_its_queue_and_database) {
  std::promise<std::string> seen;
  const worker working = open_queue().work([&](const std::string& text) { seen.set_value(text); });
  const job_id id = open_queue().push("tea").id;
  EXPECT_EQ(seen.get_future().get(), "tea");
  working.stop();
  EXPECT_EQ(open_queue().find(id).value().state, job_state::done);
}

TEST_P(lifetimes, waiters_outlive_their_database) {
  auto taken = std::async([jobs = open_queue()] { return jobs.take_for(60s).value().ack(); });
  auto woken = std::async([ready = open(url).condition(name)] { return ready.wait_for(60s); });
  const condition ready = open(url).condition(name);
  EXPECT_TRUE(wait_until([&] { return ready.waiters() == 1; }));
  ready.notify_one();
  open_queue().push("tea");
  EXPECT_TRUE(woken.get());
  EXPECT_TRUE(taken.get());
}

TEST_P(lifetimes, a_transaction_outlives_the_handles_that_filled_it) {
  open_queue().push("first");
  transaction writes;
  {
    const database db = open(url);
    db.table<memo>(name).put(writes, memo{"kept"});
    db.queue<std::string>(name).take_for(60s).value().ack(writes);
  }
  EXPECT_FAILS(open(url).commit(writes), invalid_argument);
  writes = {};  // The last owner of that database, and of a lease.
  EXPECT_EQ(open_queue().stats().leased, 0);
}

/// Calls `exit` among busy threads, and lingers after static objects have been destroyed.
const child_program leaver{"leaver", [](const arguments& given) {
                             static std::atomic<int> handled = 0;
                             std::atexit([] {
                               const int before = handled;
                               if (!wait_until([&] { return handled > before + 4; })) std::_Exit(2);
                             });
                             const auto jobs = open(given[0]).queue<std::string>(given[1]);
                             const auto handle = [&](const std::string& text) {
                               use_everything(given[0], given[1]);
                               jobs.push(text);
                               ++handled;
                             };
                             jobs.push_all({"a", "b"});
                             const worker working = jobs.work(handle, {.threads = 2});
                             std::exit(wait_until([] { return handled > 1; }) ? 0 : 3);
                           }};

TEST_P(lifetimes, workers_carry_on_while_the_process_exits) {
  EXPECT_EQ(leaver.start({url, name}).wait(), 0);
  const queue_stats left = open_queue().stats();
  EXPECT_GE(left.ready + left.delayed + left.leased, 2);
}

/// Keeps its handles in statics that were made before any of the library's own.
const child_program keeper{"keeper", [](const arguments& given) {
                             static std::optional<worker> working;
                             static std::optional<job<std::string>> held;
                             const auto jobs = open(given[0]).queue<std::string>(given[1]);
                             held = jobs.take_for(60s).value();
                             working = open(given[0])
                                           .queue<std::string>(given[1] + "_log")
                                           .work([](const std::string& /*text*/) {});
                             use_everything(given[0], given[1]);
                           }};

TEST_P(lifetimes, static_handles_end_in_good_order) {
  const job_id id = open_queue().push("held").id;
  EXPECT_EQ(keeper.start({url, name}).wait(), 0);
  EXPECT_NE(open_queue().find(id).value().state, job_state::leased);
}

/// One of each handle, with their threads running.
struct handles {
  database db;
  queue<std::string> jobs;
  job<std::string> held;
  worker working;
  condition ready;
};

bool refuses_all(const handles& inherited) {
  const auto refuses = [](detail::function_ref<void()> call) -> bool {
    return check_failure(call, errc::unsupported, {"fork"});
  };
  inherited.working.request_stop();
  return refuses([&] { inherited.jobs.push("child"); }) &&
         refuses([&] { std::ignore = inherited.jobs.try_take(); }) &&
         refuses([&] { inherited.held.ack(); }) && refuses([&] { inherited.working.stop(); }) &&
         refuses([&] { std::ignore = inherited.ready.wait_for(1ms); });
}

TEST_P(lifetimes, a_forked_child_is_refused_and_leaves_its_parent_whole) {
  const database db = open(url);
  const auto jobs = db.queue<std::string>(name);
  const auto others = db.queue<std::string>(name + "_others");
  jobs.push("parent");
  std::optional<handles> all{{db, jobs, jobs.take_for(60s).value(),
                              others.work([](const std::string& /*text*/) {}), db.condition(name)}};
  EXPECT_FALSE(all->ready.wait_for(1ms));

  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    alarm(60);
    const bool refused = refuses_all(*all);
    all.reset();
    std::_Exit(refused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);

  EXPECT_EQ(jobs.stats().leased, 1);
  EXPECT_TRUE(all->held.ack());
  const job_id id = others.push("after").id;
  EXPECT_TRUE(wait_until([&] { return others.find(id).value().state == job_state::done; }));
}

INSTANTIATE_TEST_SUITE_P(backends, lifetimes, ::testing::ValuesIn(get_all_backends()),
                         get_backend_suffix);

}  // namespace
}  // namespace trestle::testing
