// Redriving, clearing and cleaning up, on every backend.
#include <atomic>
#include <latch>

#include "contract/queues/fixture.hpp"
#include "support/test_thread.hpp"

namespace trestle::testing {
namespace {

using ::testing::ElementsAre;

job_id push_and_bury(const text_queue& target, const std::string& payload, const std::string& key) {
  const push_result pushed = target.push(payload, {.priority = 1, .key = key});
  EXPECT_FALSE(pushed.duplicate);
  EXPECT_TRUE(target.try_take().value().bury("failed"));
  return pushed.id;
}

/// Runs `call` at once on three separate connections to a queue, and returns the sum of its
/// results.
std::int64_t sum_concurrent_calls(const std::string& url, const std::string& queue_name,
                                  detail::function_ref<std::int64_t(const text_queue&)> call) {
  std::atomic<std::int64_t> sum = 0;
  std::vector<text_queue> handles;
  for (int index = 0; index < 3; ++index) {
    std::ignore = handles.emplace_back(open(url).queue<std::string>(queue_name)).size();
  }
  std::latch start{std::ssize(handles)};
  std::vector<test_thread> threads;
  threads.reserve(handles.size());
  for (const text_queue& handle : handles) {
    threads.emplace_back([&] {
      start.arrive_and_wait();
      sum += call(handle);
    });
  }
  threads.clear();
  return sum;
}

TEST_P(queues, redriven_job_holds_its_key_again) {
  const job_id id = push_and_bury(jobs, "first", "k");
  EXPECT_TRUE(jobs.redrive(id));
  const push_result duplicate = jobs.push("second", {.key = "k"});
  EXPECT_TRUE(duplicate.duplicate);
  EXPECT_EQ(duplicate.id, id);
  EXPECT_THAT(take_all(jobs), ElementsAre("first"));
  EXPECT_FALSE(jobs.push("third", {.key = "k"}).duplicate);
}

TEST_P(queues, dead_job_stays_dead_while_another_job_holds_its_key) {
  const job_id id = push_and_bury(jobs, "first", "k");
  const job_id holder = jobs.push("second", {.key = "k"}).id;
  EXPECT_FALSE(jobs.redrive(id));
  auto running = jobs.try_take().value();
  EXPECT_EQ(jobs.redrive_all(), 0);
  EXPECT_EQ(jobs.find(id)->state, job_state::dead);
  EXPECT_EQ(jobs.push("third", {.key = "k"}).id, holder);

  EXPECT_TRUE(running.ack());
  EXPECT_TRUE(jobs.redrive(id));
  EXPECT_THAT(take_all(jobs), ElementsAre("first"));
}

TEST_P(queues, redrive_all_revives_one_dead_job_of_each_key) {
  push_and_bury(jobs, "a1", "a");
  push_and_bury(jobs, "a2", "a");
  push_and_bury(jobs, "b1", "b");
  push_and_bury(jobs, "no key", "");
  push_and_bury(jobs, "a3", "a");
  EXPECT_EQ(jobs.redrive_all(), 3);
  EXPECT_EQ(jobs.stats().dead, 2);
  EXPECT_THAT(take_all(jobs), ElementsAre("a1", "b1", "no key"));
  EXPECT_EQ(jobs.redrive_all(), 1);
  EXPECT_THAT(take_all(jobs), ElementsAre("a2"));
}

TEST_P(queues, cancelling_a_dead_job_leaves_its_key_with_the_live_job) {
  const job_id id = push_and_bury(jobs, "first", "k");
  const job_id holder = jobs.push("second", {.key = "k"}).id;
  EXPECT_TRUE(jobs.cancel(id));
  EXPECT_EQ(jobs.push("third", {.key = "k"}).id, holder);
}

TEST_P(queues, redrive_that_races_with_a_push_leaves_one_live_job) {
  for (const std::string& key : make_numbered_payloads(10)) {
    const job_id id = push_and_bury(jobs, "dead", key);
    bool is_redriven = false;
    test_thread redriver{[&] { is_redriven = jobs.redrive(id); }};
    const bool is_duplicate = jobs.push("new", {.key = key}).duplicate;
    redriver.join();
    EXPECT_EQ(is_redriven, is_duplicate);
    EXPECT_THAT(take_all(jobs), ElementsAre(is_redriven ? "dead" : "new"));
  }
}

TEST_P(queues, counts_of_concurrent_cleanups_sum_to_the_job_count) {
  jobs.push_all(make_numbered_payloads(40));
  ASSERT_EQ(take_all(jobs).size(), 40);
  EXPECT_EQ(sum_concurrent_calls(url(), name, [](const auto& queue) { return queue.cleanup(0ms); }),
            40);
}

TEST_P(queues, counts_of_concurrent_clears_sum_to_the_job_count) {
  jobs.push_all(make_numbered_payloads(30));
  jobs.push_all(make_numbered_payloads(5), {.delay = 1h});
  for (const std::string& key : make_numbered_payloads(5)) jobs.push(key, {.key = key});
  EXPECT_EQ(sum_concurrent_calls(url(), name, [](const auto& queue) { return queue.clear(); }), 40);
  EXPECT_FALSE(jobs.push("again", {.key = "0"}).duplicate);
}

TEST_P(queues, counts_of_concurrent_redrives_sum_to_the_job_count) {
  for (const std::string& number : make_numbered_payloads(20)) {
    push_and_bury(jobs, number, number.size() == 1 ? number : "");
  }
  EXPECT_EQ(
      sum_concurrent_calls(url(), name, [](const auto& queue) { return queue.redrive_all(); }), 20);
  EXPECT_EQ(take_all(jobs), make_numbered_payloads(20));
}

}  // namespace
}  // namespace trestle::testing
