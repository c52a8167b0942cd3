#include <atomic>
#include <expected>
#include <latch>
#include <semaphore>
#include <stdexcept>
#include <system_error>
#include <thread>

#include "contract/queues/fixture.hpp"

namespace trestle::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// "state attempt last_error".
std::string format_outcome(const job_info& job) {
  return std::string{to_string(job.state)} + " " + std::to_string(job.attempt) + " " +
         job.last_error;
}

TEST_P(queues, worker_runs_each_job_once_in_order_and_in_few_requests) {
  const texts payloads = make_numbered_payloads(1500);
  jobs.push_all(payloads);
  texts seen;
  jobs.work([&](const std::string& payload) { seen.push_back(payload); }).drain();
  EXPECT_EQ(seen, payloads);
  EXPECT_LT(events.get_lines().size(), payloads.size() / 2);
  EXPECT_EQ(jobs.cleanup(0s), payloads.size());
}

TEST_P(queues, worker_acks_on_return_retries_on_throw_and_respects_an_outcome) {
  const auto strict = open_queue({.max_attempts = 3, .retry_delay = 1ms});
  const auto ids = strict.push_all({"fine", "flaky", "broken", "permanent", "buried"});
  const auto handler = [](job<std::string>& taken) {
    if (taken.value == "broken" || (taken.value == "flaky" && taken.attempt() == 1)) {
      throw std::runtime_error{"it broke"};
    }
    if (taken.value == "permanent") throw permanent_failure{"invalid"};
    if (taken.value == "buried") taken.bury("explicitly");
  };
  strict.work(handler, {.threads = 3}).drain();
  texts outcomes;
  for (const push_result& pushed : ids) {
    outcomes.push_back(format_outcome(strict.find(pushed.id).value()));
  }
  EXPECT_THAT(outcomes, ElementsAre("done 1 ", "done 2 it broke", "dead 3 it broke",
                                    "dead 1 invalid", "dead 1 explicitly"));
}

TEST_P(queues, worker_retries_what_it_cannot_decode_until_the_last_attempt) {
  jobs.push_all({"not a number", "42"});
  std::int64_t sum = 0;
  db.queue<std::int64_t>(name, {.max_attempts = 3, .retry_delay = 1ms})
      .work([&](std::int64_t number) { sum += number; })
      .drain();
  EXPECT_EQ(sum, 42);
  EXPECT_EQ(jobs.dead_letters().at(0).attempt, 3);
  EXPECT_THAT(events.get_lines(), Contains(HasSubstr("cannot be decoded")).Times(3));
}

TEST_P(queues, newer_worker_gets_the_jobs_that_an_older_one_cannot_decode) {
  const queue_options settings{.max_attempts = 1000, .retry_delay = 20ms, .max_retry_delay = 20ms};
  jobs.push_all(texts(20, "a new format"));
  const worker older = db.queue<std::int64_t>(name, settings).work([](std::int64_t /*number*/) {});
  ASSERT_TRUE(wait_until([&] { return jobs.stats().delayed > 0; }));
  int handled_count = 0;
  open_queue(settings).work([&](const std::string& /*payload*/) { ++handled_count; }).drain();
  EXPECT_EQ(handled_count, 20);
  EXPECT_THAT(jobs.dead_letters(), IsEmpty());
}

TEST_P(queues, worker_retries_a_job_whose_handler_returns_an_error) {
  const auto strict = open_queue({.max_attempts = 2, .retry_delay = 1ms});
  const auto run_job = [&]<class Error>(const std::expected<void, Error>& result) {
    const job_id id = strict.push("tea").id;
    strict.work([&](const std::string& /*payload*/) { return result; }).drain();
    return format_outcome(strict.find(id).value());
  };
  const auto run_failing_job = [&]<class Error>(const Error& failure) {
    return run_job(std::expected<void, Error>{std::unexpect, failure});
  };
  EXPECT_EQ(run_job(std::expected<void, int>{}), "done 1 ");
  EXPECT_EQ(run_failing_job(std::string{"mailbox busy"}), "dead 2 mailbox busy");
  EXPECT_EQ(run_failing_job(std::make_error_code(std::errc::timed_out)),
            "dead 2 Connection timed out");
  EXPECT_EQ(run_failing_job(std::byte{7}), "dead 2 the handler returned the error 7");
  EXPECT_EQ(run_failing_job(permanent_failure{"no such address"}), "dead 1 no such address");
}

TEST_P(queues, handler_that_moves_its_job_moves_the_outcome) {
  const auto ids = jobs.push_all({"returns", "throws"});
  std::vector<job<std::string>> moved;
  std::latch handled{2};
  const worker pool = jobs.work([&](job<std::string>& taken) {
    const bool must_throw = taken.value == "throws";
    moved.push_back(std::move(taken));
    handled.count_down();
    if (must_throw) throw permanent_failure{"after the move"};
  });
  handled.wait();
  pool.stop();
  EXPECT_EQ(jobs.stats().leased, 2);
  EXPECT_TRUE(moved[0].bury("by its new owner"));
  EXPECT_TRUE(moved[1].ack());
  EXPECT_EQ(format_outcome(jobs.find(ids[0].id).value()), "dead 1 by its new owner");
}

TEST_P(queues, job_that_a_handler_moves_and_drops_is_retried) {
  const auto strict = open_queue({.max_attempts = 1});
  const auto ids = strict.push_all({"returns", "throws"});
  const auto handler = [](job<std::string>& taken) {
    const job<std::string> local = std::move(taken);
    if (local.value == "throws") throw std::runtime_error{"it broke"};
  };
  strict.work(handler).drain();
  EXPECT_THAT(format_outcome(jobs.find(ids[0].id).value()),
              HasSubstr("dead 1 the job was dropped"));
  EXPECT_EQ(format_outcome(jobs.find(ids[1].id).value()), "dead 1 it broke");
}

TEST_P(queues, handler_may_destroy_its_own_worker) {
  std::optional<worker> pool;
  std::latch started{1};
  auto captured = std::make_shared<int>();
  const std::weak_ptr<int> handler_lifetime = captured;
  const auto make_handler = [&] {
    return [&, captured = std::move(captured)](const std::string& /*payload*/) {
      started.wait();
      EXPECT_FAILS(pool->stop(), invalid_argument, "its own worker");
      pool.reset();
    };
  };
  pool = jobs.work(make_handler(), {.threads = 2});
  const job_id id = jobs.push("tea").id;
  started.count_down();
  EXPECT_TRUE(wait_until([&] { return handler_lifetime.expired(); }));
  EXPECT_EQ(jobs.find(id).value().state, job_state::done);
}

TEST_P(queues, worker_runs_handlers_concurrently) {
  std::latch all_running{4};
  const auto pool =
      jobs.work([&](const std::string&) { all_running.arrive_and_wait(); }, {.threads = 4});
  jobs.push_all(make_numbered_payloads(4));
  pool.drain();
  EXPECT_EQ(jobs.cleanup(0s), 4);
}

TEST_P(queues, worker_that_turns_slow_releases_what_it_prefetched) {
  jobs.push_all(make_numbered_payloads(200));
  std::binary_semaphore blocked{0};
  std::binary_semaphore resume{0};
  const auto pool = jobs.work([&](const std::string& payload) {
    if (payload != "50") return;
    blocked.release();
    resume.acquire();
  });
  blocked.acquire();
  EXPECT_TRUE(wait_until([&] {
    const queue_stats counts = jobs.stats();
    return counts.leased == 1 && counts.ready == 149;
  }));
  resume.release();
}

TEST_P(queues, stopping_finishes_running_jobs_and_releases_the_rest) {
  const texts payloads = make_numbered_payloads(200);
  jobs.push_all(payloads);
  std::stop_source stop;
  texts seen;
  const auto pool = jobs.work([&](const std::string& payload) {
    if (payload == "50") {
      stop.request_stop();
      std::this_thread::sleep_for(30ms);
    }
    seen.push_back(payload);
  });
  pool.run_until(stop.get_token());
  EXPECT_EQ(jobs.stats().leased, 0);
  EXPECT_EQ(jobs.cleanup(0s), seen.size());
  for (const auto& waiting : jobs.peek(200)) {
    EXPECT_EQ(waiting.attempt, 0);
    seen.push_back(waiting.payload);
  }
  EXPECT_EQ(seen, payloads);
  EXPECT_FAILS(jobs.work([](const std::string&) {}, {.threads = 0}), invalid_argument, "threads");
}

TEST_P(queues, worker_runs_jobs_on_their_last_attempt_after_a_crash_one_at_a_time) {
  jobs.push_all(make_numbered_payloads(3));
  claim_and_abandon(3);
  std::atomic<std::int64_t> max_leased_count = 0;
  const auto handler = [&](const std::string&) {
    std::this_thread::sleep_for(20ms);
    max_leased_count = std::max(max_leased_count.load(), jobs.stats().leased);
  };
  open_queue({.max_attempts = 1}).work(handler, {.threads = 3}).drain();
  EXPECT_EQ(max_leased_count, 1);
  EXPECT_THAT(jobs.dead_letters(), IsEmpty());
}

}  // namespace
}  // namespace trestle::testing
