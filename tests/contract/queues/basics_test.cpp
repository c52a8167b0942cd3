// Pushing, order, delays, payloads and inspection.
#include <algorithm>
#include <limits>
#include <map>
#include <random>
#include <set>
#include <thread>

#include "contract/queues/fixture.hpp"
#include "support/test_thread.hpp"
#include "trestle/condition.hpp"
#include "trestle/schema.hpp"

namespace shop {

struct receipt {
  std::string to;
  std::int64_t order = 0;
};
constexpr auto describe(trestle::tag<receipt> /*unused*/) {
  return trestle::schema{trestle::field<&receipt::to>("to"),
                         trestle::field<&receipt::order>("order")};
}

/// Has no default constructor and no description.
struct percent {
  explicit percent(int amount) : value{amount} {}
  int value;
};

}  // namespace shop

using shop::percent;
using shop::receipt;

template <>
struct trestle::serializer<percent> {
  static std::string encode(const percent& share) { return std::to_string(share.value) + "%"; }
  static percent decode(std::string_view payload) {
    return percent{std::stoi(std::string{payload})};
  }
};

namespace trestle::testing {
namespace {

using std::chrono::system_clock;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

TEST_P(queues, job_is_taken_once_and_carries_its_history) {
  EXPECT_FALSE(jobs.try_take());
  const auto before = system_clock::now() - 1ms;
  const job_id id =
      open_queue({.identity = "shop"}).push("tea", {.priority = 3, .status = "new"}).id;

  auto job = open_queue({.identity = "packer"}).try_take();
  ASSERT_TRUE(job);
  EXPECT_EQ(job->value, "tea");
  EXPECT_EQ(job->id(), id);
  EXPECT_EQ(job->attempt(), 1);
  EXPECT_EQ(job->info().status, "new");
  EXPECT_FALSE(jobs.try_take());
  EXPECT_EQ(jobs.find(id)->state, job_state::leased);
  EXPECT_TRUE(job->ack());

  const auto done = jobs.find(id).value();
  EXPECT_EQ(done.state, job_state::done);
  EXPECT_EQ(done.value, "tea");
  EXPECT_EQ(done.priority, 3);
  EXPECT_EQ(done.attempt, 1);
  EXPECT_EQ(done.fence, job->fence());
  EXPECT_EQ(done.pushed_by, "shop");
  EXPECT_EQ(done.taken_by, "packer");
  EXPECT_EQ(done.taken_at, job->info().taken_at);
  const std::vector<timestamp> times{before, done.pushed_at, done.taken_at.value(),
                                     done.finished_at.value(), system_clock::now()};
  EXPECT_TRUE(std::ranges::is_sorted(times));
  EXPECT_FALSE(jobs.try_take());
}

TEST_P(queues, random_calls_keep_strict_order_as_a_model_does) {
  constexpr std::array<std::int32_t, 5> priorities{std::numeric_limits<std::int32_t>::min(), -1, 0,
                                                   7, std::numeric_limits<std::int32_t>::max()};
  const text_queue other = open(url()).queue<std::string>(name);
  std::minstd_rand random{7};
  std::map<std::pair<std::int64_t, int>, std::string> model;
  for (int step = 0; step < 250; ++step) {
    const text_queue& handle = random() % 2 == 0 ? jobs : other;
    if (random() % 5 < 3) {
      const std::int32_t priority = priorities.at(random() % priorities.size());
      const auto past = random() % 4 == 0 ? std::optional{timestamp{1s}} : std::nullopt;
      handle.push(std::to_string(step), {.at = past, .priority = priority});
      model[{-std::int64_t{priority}, step}] = std::to_string(step);
      continue;
    }
    auto batch = handle.take_batch(1 + random() % 2);
    ASSERT_EQ(batch.empty(), model.empty());
    const bool acknowledges = random() % 4 != 0;
    auto expected = model.begin();
    for (auto& job : batch) {
      ASSERT_EQ(job.value, expected->second) << "at step " << step;
      ASSERT_TRUE(acknowledges ? job.ack() : job.release());
      expected = acknowledges ? model.erase(expected) : std::next(expected);
    }
  }
  EXPECT_EQ(jobs.size(), model.size());
}

TEST_P(queues, bulk_push_keeps_order_and_returns_each_id) {
  const texts payloads = make_numbered_payloads(1100);
  const auto pushed = jobs.push_all(payloads);
  ASSERT_EQ(pushed.size(), payloads.size());
  for (const std::size_t i : {0U, 1U, 999U, 1000U, 1099U}) {
    EXPECT_EQ(jobs.find(pushed[i].id)->payload, payloads[i]);
  }
  EXPECT_EQ(take_all(jobs), payloads);
  EXPECT_THAT(jobs.push_all(texts{}), IsEmpty());

  const std::vector<std::pair<std::string, push_options>> mixed{
      {"later", {.delay = 1h}}, {"low", {}}, {"high", {.priority = 1}}};
  jobs.push_all(mixed);
  EXPECT_THAT(take_all(jobs), ElementsAre("high", "low"));
}

TEST_P(queues, concurrent_calls_each_get_their_own_result) {
  std::vector<std::map<job_id, std::string>> pushed(8);
  std::vector<std::map<job_id, std::string>> taken(8);
  {
    std::vector<test_thread> threads;
    threads.reserve(pushed.size());
    for (std::size_t i = 0; i < pushed.size(); ++i) {
      threads.emplace_back([&, i] {
        for (const std::string& number : make_numbered_payloads(20)) {
          const std::string payload = std::to_string(i) + ":" + number;
          pushed[i][jobs.push(payload).id] = payload;
          auto job = jobs.take_for(test_timeout).value();
          taken[i][job.id()] = job.value;
          EXPECT_TRUE(job.ack());
        }
      });
    }
  }
  for (std::size_t i = 1; i < pushed.size(); ++i) {
    pushed[0].merge(pushed[i]);
    taken[0].merge(taken[i]);
  }
  EXPECT_EQ(pushed[0].size(), 160);
  EXPECT_EQ(pushed[0], taken[0]);
}

TEST_P(queues, delayed_job_is_never_early_and_outlives_its_producer) {
  const auto start = system_clock::now();
  {
    const auto producer = open(url()).queue<std::string>(name);
    producer.push("next year", {.delay = std::chrono::days{365}, .priority = 9});
    producer.push("80", {.delay = 80ms});
    producer.push("120", {.at = start + 120ms});
    producer.push("150", {.delay = 150ms, .at = start + 10ms});
  }
  for (int i = 0; i < 3; ++i) {
    auto job = jobs.take_for(test_timeout).value();
    EXPECT_GE(system_clock::now() - start, std::chrono::milliseconds{std::stoi(job.value)});
    EXPECT_GE(job.info().due_at - start, std::chrono::milliseconds{std::stoi(job.value)} - 1us);
    EXPECT_GE(job.info().taken_at, job.info().due_at);
    job.ack();
  }
  EXPECT_FALSE(jobs.peek());
  EXPECT_FALSE(jobs.take_for(20ms));
  EXPECT_EQ(jobs.size(), 1);
}

TEST_P(queues, urgent_job_goes_first_though_many_became_due_before_it) {
  jobs.push("plain");
  jobs.push_all(make_numbered_payloads(600), {.at = timestamp{1s}});
  jobs.push("urgent", {.at = timestamp{2s}, .priority = 1});
  EXPECT_EQ(jobs.try_take()->value, "urgent");
  EXPECT_EQ(jobs.try_take()->value, "plain");
}

TEST_P(queues, peek_returns_the_next_jobs_and_takes_nothing) {
  EXPECT_FALSE(jobs.peek());
  jobs.push_all({"leased", "a", "b"});
  const auto leased = jobs.try_take();
  jobs.push("due", {.at = timestamp{1s}, .priority = 1});
  EXPECT_EQ(jobs.peek()->value, "due");
  const auto next = jobs.peek(2);
  ASSERT_EQ(next.size(), 2);
  EXPECT_EQ(next[1].value, "a");
  EXPECT_EQ(next[1].attempt, 0);
  EXPECT_THAT(take_all(jobs), ElementsAre("due", "a", "b"));
}

TEST_P(queues, payloads_are_bytes_json_or_a_custom_format) {
  bytes every_byte;
  for (int i = 0; i < 256; ++i) every_byte.push_back(static_cast<std::byte>(i));
  const auto binary = db.queue<bytes>(name);
  binary.push_all({every_byte, bytes{}});
  EXPECT_EQ(binary.try_take()->value, every_byte);
  EXPECT_EQ(binary.try_take()->value, bytes{});
  jobs.clear();

  const auto receipts = db.queue<receipt>(name);
  receipts.push({"ada@example.com", 16});
  EXPECT_EQ(jobs.peek()->value, R"({"to":"ada@example.com","order":16})");
  EXPECT_EQ(receipts.try_take()->value.order, 16);
  jobs.clear();

  const auto shares = db.queue<percent>(name);
  shares.push(percent{40});
  EXPECT_EQ(jobs.peek()->value, "40%");
  EXPECT_EQ(shares.try_take()->value.value, 40);
}

TEST_P(queues, names_are_opaque_bytes) {
  const texts suffixes{"",    " ",        "a+b",     "a b",
                       "A+B", "'",        "\"",      "\\",
                       "?%_", "\xff\xfe", {"\0", 1}, std::string(255 - name.size(), 'x')};
  for (const std::string& suffix : suffixes) db.queue<std::string>(name + suffix).push(suffix);
  const texts listed = list_queues(db);
  EXPECT_TRUE(std::ranges::is_sorted(listed));
  for (const std::string& suffix : suffixes) {
    EXPECT_THAT(listed, Contains(name + suffix));
    EXPECT_THAT(take_all(db.queue<std::string>(name + suffix)), ElementsAre(suffix));
  }
}

TEST_P(queues, payload_at_the_limit_passes_and_bad_input_is_refused_without_a_request) {
  const std::string largest(jobs.max_payload(), '\'');
  EXPECT_FAILS(jobs.push(largest + "x"), invalid_argument, "payload", "limit");
  EXPECT_FAILS(jobs.push_all({"fine", largest + "x"}), invalid_argument, "payload");
  EXPECT_FAILS(jobs.push("", {.key = std::string(256, 'k')}), invalid_argument, "key");
  EXPECT_FAILS(jobs.push("", {.delay = std::chrono::milliseconds::max()}), invalid_argument,
               "delay");
  EXPECT_FAILS(jobs.set_status(1, std::string(4097, 's')), invalid_argument, "status");
  EXPECT_FAILS(db.queue<std::string>(""), invalid_argument, "name");
  EXPECT_FAILS(db.queue<std::string>(std::string(256, 'n')), invalid_argument, "name");
  EXPECT_FAILS(open_queue({.lease = 0s}), invalid_argument, "lease");
  EXPECT_FAILS(open_queue({.max_attempts = 0}), invalid_argument, "max_attempts");
  EXPECT_FAILS(open_queue({.keep_finished = -1s}), invalid_argument, "keep_finished");
  EXPECT_THAT(events.get_lines(), IsEmpty());

  jobs.push(largest);
  EXPECT_TRUE(take_all(jobs) == texts{largest});
}

TEST_P(queues, status_can_change_at_any_time_and_affects_nothing) {
  const job_id id = jobs.push_all({"first", "second"}).front().id;
  EXPECT_EQ(jobs.status(id), "");
  EXPECT_TRUE(jobs.set_status(id, "it's waiting"));
  EXPECT_TRUE(jobs.set_status(id, "it's waiting"));
  auto job = jobs.try_take().value();
  EXPECT_EQ(job.value, "first");
  EXPECT_TRUE(job.set_status("running"));
  EXPECT_TRUE(job.ack());
  EXPECT_EQ(jobs.status(id), "running");
  EXPECT_TRUE(jobs.set_status(id, "sent"));
  EXPECT_EQ(jobs.status(id), "sent");
  for (const push_options& options : {push_options{.priority = 5}, push_options{.delay = 1h}}) {
    const job_id waiting = jobs.push("other", options).id;
    EXPECT_TRUE(jobs.set_status(waiting, "waiting"));
    EXPECT_EQ(jobs.status(waiting), "waiting");
  }

  const auto other = db.queue<std::string>(name + "2");
  EXPECT_FALSE(other.status(id));
  EXPECT_FALSE(other.set_status(id, "not its job"));
  EXPECT_FALSE(other.cancel(id));
}

TEST_P(queues, key_is_held_until_its_job_ends) {
  const auto push_keyed = [&] { return jobs.push("again", {.key = "k"}); };
  const push_result first = push_keyed();
  EXPECT_FALSE(first.duplicate);
  EXPECT_TRUE(push_keyed().duplicate);
  EXPECT_FALSE(db.queue<std::string>(name + "2").push("", {.key = "k"}).duplicate);
  EXPECT_TRUE(jobs.try_take()->retry("later", 0ms));
  auto job = jobs.try_take().value();
  EXPECT_EQ(push_keyed().id, first.id);
  EXPECT_TRUE(job.ack());

  const push_result second = push_keyed();
  EXPECT_FALSE(second.duplicate);
  EXPECT_TRUE(jobs.cancel(second.id));
  EXPECT_FALSE(push_keyed().duplicate);
  EXPECT_TRUE(jobs.try_take()->bury("failed"));
  EXPECT_FALSE(push_keyed().duplicate);
  jobs.clear();
  EXPECT_FALSE(push_keyed().duplicate);
  EXPECT_EQ(jobs.size(), 1);
}

TEST_P(queues, one_job_wins_each_key_in_a_batch_and_in_a_race) {
  const std::vector<std::pair<std::string, push_options>> batch{
      {"b", {.key = "k "}}, {"a", {.key = "k"}}, {"none", {}}, {"duplicate", {.key = "k "}}};
  const auto pushed = jobs.push_all(batch);
  EXPECT_TRUE(pushed[3].duplicate);
  EXPECT_EQ(pushed[3].id, pushed[0].id);
  EXPECT_THAT(take_all(jobs), ElementsAre("b", "a", "none"));
  {
    const auto push_keys = [&] {
      for (const std::string& key : make_numbered_payloads(15)) jobs.push(key, {.key = key});
    };
    const std::array threads{test_thread{push_keys}, test_thread{push_keys},
                             test_thread{push_keys}};
  }
  EXPECT_THAT(take_all(jobs), ::testing::UnorderedElementsAreArray(make_numbered_payloads(15)));
}

TEST_P(queues, cancel_withdraws_only_jobs_that_are_not_running) {
  const auto ids = jobs.push_all({"running", "ready"});
  const job_id delayed = jobs.push("delayed", {.delay = 1h}).id;
  auto job = jobs.try_take().value();
  EXPECT_FALSE(jobs.cancel(ids[0].id));
  EXPECT_TRUE(jobs.cancel(ids[1].id));
  EXPECT_FALSE(jobs.cancel(ids[1].id));
  EXPECT_EQ(jobs.find(ids[1].id)->state, job_state::cancelled);
  EXPECT_TRUE(open_queue({.keep_finished = 0s}).cancel(delayed));
  EXPECT_FALSE(jobs.find(delayed));
  EXPECT_TRUE(job.ack());
  EXPECT_FALSE(jobs.cancel(ids[0].id));
  EXPECT_EQ(jobs.size(), 0);
}

TEST_P(queues, stats_count_each_state_and_clear_removes_them_from_one_queue) {
  const auto other = db.queue<std::string>(name + "2");
  other.push("stays");
  EXPECT_EQ(jobs.stats().oldest_age, 0ms);
  jobs.push_all(make_numbered_payloads(610));
  jobs.push_all(make_numbered_payloads(3), {.delay = 1h});
  jobs.push("due long ago", {.at = timestamp{1s}, .priority = -1});
  std::this_thread::sleep_for(20ms);
  EXPECT_LT(jobs.stats().oldest_age, 1h);
  jobs.try_take()->ack();
  jobs.try_take()->bury("failed");
  auto leased = jobs.take_batch(2);

  const queue_stats counts = jobs.stats();
  EXPECT_THAT((std::array{counts.ready, counts.delayed, counts.leased, counts.dead}),
              ElementsAre(607, 3, 2, 1));
  EXPECT_GE(counts.oldest_age, 20ms);
  EXPECT_EQ(jobs.size(), 610);
  EXPECT_EQ(jobs.clear(), 614);
  EXPECT_THAT(jobs.ack_all(leased), ElementsAre(0, 1));
  EXPECT_EQ(jobs.size(), 0);
  EXPECT_EQ(other.size(), 1);
}

TEST_P(queues, finished_jobs_are_kept_as_long_as_their_consumer_configured) {
  const auto ids = jobs.push_all({"dead", "kept", "never", "briefly"});
  const auto brief = open_queue({.keep_finished = 1ms});
  brief.try_take()->bury("failed");
  open_queue({.keep_finished = std::chrono::milliseconds::max()}).try_take()->ack();
  open_queue({.keep_finished = 0s}).try_take()->ack();
  EXPECT_FALSE(jobs.find(ids[2].id));
  brief.try_take()->ack();
  EXPECT_TRUE(wait_until([&] { return !brief.try_take() && !jobs.find(ids[3].id); }));

  EXPECT_FAILS(jobs.cleanup(-1s), invalid_argument, "age");
  EXPECT_EQ(brief.cleanup(), 0);
  EXPECT_EQ(jobs.cleanup(1h), 0);
  EXPECT_TRUE(jobs.find(ids[1].id));
  EXPECT_EQ(jobs.cleanup(0s), 1);
  EXPECT_EQ(jobs.find(ids[0].id)->state, job_state::dead);
}

TEST_P(queues, observer_receives_each_request_and_no_payload) {
  jobs.push("a secret");
  jobs.try_take()->ack();
  EXPECT_THAT(events.get_lines(),
              ElementsAre("queue.push|" + name + "||", "queue.take|" + name + "||",
                          "queue.ack|" + name + "||"));
  EXPECT_THAT(events.get_lines(), Not(Contains(HasSubstr("secret"))));
}

TEST_P(queues, observer_receives_conditions_and_listings) {
  const condition ready = db.condition(name);
  ready.notify_all();
  EXPECT_TRUE(ready.wait_for(test_timeout, [] { return true; }));
  std::ignore = list_queues(db);
  EXPECT_THAT(events.get_lines(), ElementsAre("condition.notify_all|" + name + "||",
                                              "condition.wait|" + name + "||", "queue.list|||"));
}

}  // namespace
}  // namespace trestle::testing
