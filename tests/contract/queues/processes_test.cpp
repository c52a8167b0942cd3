// Several processes on one queue. TRESTLE_TEST_JOBS=100000 makes these long runs.
#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>

#include "contract/queues/fixture.hpp"
#include "support/test_thread.hpp"

namespace trestle::testing {
namespace {

using ::testing::IsEmpty;

// Each role is given the URL and the queue's name, and then arguments of its own.
text_queue open_child_queue(const arguments& given, const queue_options& settings = {}) {
  return open(given.at(0)).queue<std::string>(given.at(1), settings);
}

void run_on_threads(std::size_t count, const std::function<void(std::size_t)>& body) {
  std::vector<test_thread> threads;
  threads.reserve(count);
  for (std::size_t i = 0; i < count; ++i) threads.emplace_back(body, i);
}

texts read_lines(process& child) {
  texts lines;
  while (auto line = child.read_line()) lines.push_back(std::move(*line));
  return lines;
}

/// Pushes the numbers from one argument up to the next, singly and in bulk, some of them delayed.
const child_program producer{
    "queue producer", [](const arguments& given) {
      const text_queue jobs = open_child_queue(given);
      const std::size_t first = std::stoul(given.at(2));
      const std::size_t end = std::stoul(given.at(3));
      constexpr std::size_t threads = 3;
      run_on_threads(threads, [&](std::size_t thread) {
        texts bulk;
        for (std::size_t number = first + thread; number < end; number += threads) {
          const std::string payload = std::to_string(number);
          if (number % 2 == 0) {
            jobs.push(payload, {.delay = number % 10 == 0 ? 5ms : 0ms,
                                .priority = static_cast<std::int32_t>(number % 5),
                                .key = number % 14 == 0 ? payload : ""});
          } else {
            bulk.push_back(payload);
          }
          if (bulk.size() == 20) jobs.push_all(std::exchange(bulk, {}));
        }
        jobs.push_all(bulk);
      });
    }};

/// Takes in the style that it is given until the producers are done, then prints what it finished.
const child_program consumer{"queue consumer", [](const arguments& given) {
                               const text_queue jobs = open_child_queue(given);
                               const text_queue all_pushed =
                                   open_child_queue({given.at(0), given.at(1) + " pushed"});
                               std::mutex mutex;
                               texts finished;
                               const auto record = [&](const std::string& payload) {
                                 const std::scoped_lock lock{mutex};
                                 finished.push_back(payload);
                               };
                               if (given.at(2) == "worker") {
                                 const worker pool = jobs.work(record, {.threads = 3});
                                 while (all_pushed.size() == 0) std::this_thread::sleep_for(20ms);
                                 pool.drain();
                               } else {
                                 run_on_threads(3, [&](std::size_t) {
                                   for (;;) {
                                     auto batch = jobs.take_batch(std::stoul(given.at(2)), 50ms);
                                     EXPECT_THAT(jobs.ack_all(batch), IsEmpty());
                                     for (const auto& job : batch) record(job.value);
                                     if (batch.empty() && all_pushed.size() > 0 && jobs.size() == 0)
                                       return;
                                   }
                                 });
                               }
                               for (const std::string& payload : finished) print_line(payload);
                             }};

TEST_P(queues, each_job_is_acknowledged_exactly_once_among_several_processes) {
  const std::size_t count = get_job_count(1200);
  const auto share = [&](std::size_t part) { return std::to_string(count * part / 3); };
  std::vector<process> consumers;
  std::vector<process> producers;
  for (const char* style : {"worker", "1", "25"}) {
    consumers.push_back(consumer.start({url(), name, style}));
    producers.push_back(
        producer.start({url(), name, share(producers.size()), share(producers.size() + 1)}));
  }
  for (process& child : producers) ASSERT_EQ(child.wait(), 0);
  db.queue<std::string>(name + " pushed").push("");

  texts finished;
  for (process& child : consumers) {
    std::ranges::move(read_lines(child), std::back_inserter(finished));
    EXPECT_EQ(child.wait(), 0);
  }
  texts expected = make_numbered_payloads(count);
  std::ranges::sort(expected);
  std::ranges::sort(finished);
  EXPECT_TRUE(finished == expected) << finished.size() << " of " << count;
  EXPECT_EQ(jobs.cleanup(0s), count);
}

/// Works until, in the middle of the given number of jobs, it is killed.
const child_program victim{"queue victim", [](const arguments& given) {
                             std::atomic<std::size_t> left = std::stoul(given.at(2));
                             const auto handler = [&](const std::string& payload) {
                               if (--left == 0) std::raise(SIGKILL);
                               print_line(payload);
                             };
                             open_child_queue(given, {.lease = 300ms, .max_attempts = 1000})
                                 .work(handler, {.threads = 3, .max_batch = 20})
                                 .run_until({});
                           }};

TEST_P(queues, no_job_is_lost_when_consumers_are_killed) {
  const texts payloads = make_numbered_payloads(get_job_count(400));
  jobs.push_all(payloads);
  std::set<std::string> handled;
  const std::size_t each = std::min<std::size_t>(payloads.size() / 16, 500);
  const arguments given{url(), name, std::to_string(each)};
  while (handled.size() < payloads.size() / 2) {
    for (process& child : std::array{victim.start(given), victim.start(given)}) {
      for (std::string& line : read_lines(child)) handled.insert(std::move(line));
      ASSERT_EQ(child.wait(), 128 + SIGKILL);
    }
  }
  open_queue({.max_attempts = 1000})
      .work([&](const std::string& payload) { handled.insert(payload); })
      .drain();
  EXPECT_EQ(handled.size(), payloads.size());
  EXPECT_EQ(jobs.cleanup(0s), payloads.size());
}

/// Takes a job, and once it has been frozen for longer than its lease, tries to acknowledge it.
const child_program sleeper{"queue sleeper", [](const arguments& given) {
                              auto job = open_child_queue(given, {.lease = 400ms}).take().value();
                              std::raise(SIGSTOP);
                              print_line(job.lease_lost() ? "lost" : "held");
                              print_line(job.ack() ? "accepted" : "refused");
                            }};

TEST_P(queues, frozen_consumer_has_its_late_ack_refused) {
  const job_id id = jobs.push("tea").id;
  process frozen = sleeper.start({url(), name});
  ASSERT_TRUE(wait_until([&] { return jobs.find(id)->attempt == 1; }));
  auto job = jobs.take_for(test_timeout).value();
  frozen.signal(SIGCONT);
  EXPECT_THAT(read_lines(frozen), ::testing::ElementsAre("lost", "refused"));
  EXPECT_EQ(jobs.find(id)->state, job_state::leased);
  EXPECT_TRUE(job.ack());
}

const child_program echo{"queue echo", [](const arguments& given) {
                           const database db = open(given.at(0));
                           const auto replies = db.queue<std::string>(given.at(1) + " replies");
                           const auto requests = db.queue<std::string>(given.at(1));
                           while (auto job = requests.take()) {
                             job->ack();
                             replies.push(job->value);
                           }
                         }};

TEST_P(queues, no_wake_up_is_lost_between_two_processes) {
  const process partner = echo.start({url(), name});
  const auto replies = db.queue<std::string>(name + " replies");
  for (const std::string& payload : make_numbered_payloads(get_job_count(300) / 5)) {
    const auto served = std::chrono::steady_clock::now();
    jobs.push(payload);
    auto reply = replies.take_for(test_timeout).value();
    ASSERT_LT(std::chrono::steady_clock::now() - served, test_timeout)
        << "found only by the last poll";
    ASSERT_EQ(reply.value, payload);
    reply.ack();
  }
}

}  // namespace
}  // namespace trestle::testing
