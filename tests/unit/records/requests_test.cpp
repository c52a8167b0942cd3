#include <fmt/format.h>
#include <gmock/gmock.h>

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "json/document.hpp"
#include "ports/backend.hpp"
#include "runtime/observation.hpp"
#include "runtime/runtime.hpp"
#include "support/fails.hpp"
#include "support/process.hpp"
#include "support/scripted_service.hpp"
#include "support/shop_model.hpp"
#include "support/test_thread.hpp"
#include "trestle/queue.hpp"

// What the record layer sends, and how it handles faults, with a real engine behind the script.
namespace trestle::testing {
namespace {

using namespace std::chrono_literals;
using ports::item_reply;
using ports::item_request;

struct pass {
  std::string id;
  timestamp ends = {};
};
constexpr auto describe(tag<pass> /*type*/) {
  return schema{field<&pass::id>("id"), field<&pass::ends>("ends"),
                primary("pass", partition<&pass::id>), expires<&pass::ends>};
}

class requests : public ::testing::Test {
 protected:
  requests() { direct.create_if_missing(); }

  [[nodiscard]] item_reply forward(const item_request& request) const {
    return real.get_backend()->items->call(request);
  }
  [[nodiscard]] static shop_table open_scripted_table(item_handler handler,
                                                      std::size_t concurrency = 1) {
    return {make_scripted_database(std::move(handler), concurrency).get_backend(), "shop",
            layout::native};
  }

  database real = open("sqlite::memory:");
  shop_table direct{real.get_backend(), "shop", layout::native};
};

/// Lets threads wait until a count has been reached.
class arrival_counter {
 public:
  void arrive() {
    const std::lock_guard lock{mutex_};
    ++count_;
    changed_.notify_all();
  }
  bool wait_for(int count) {
    std::unique_lock lock{mutex_};
    return changed_.wait_for(lock, 60s, [&] { return count_ >= count; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int count_ = 0;
};

std::vector<order_item> make_numbered_items(int count) {
  std::vector<order_item> items(static_cast<std::size_t>(count), {"1"});
  for (int number = 0; order_item& item : items) item.number = number++;
  return items;
}

TEST_F(requests, only_a_write_whose_repetition_cannot_mislead_is_idempotent) {
  bool is_idempotent = false;
  const shop_table shop = open_scripted_table([&](const item_request& request) {
    is_idempotent = request.is_idempotent;
    return forward(request);
  });
  const auto may_repeat = [&](const auto& /*result*/) { return is_idempotent; };
  const key<account> id{"1"};
  const account ada{.id = "1", .notes = {"a", "b"}};
  constexpr auto strikes = field<&account::strikes>;
  EXPECT_TRUE(may_repeat(shop.put(ada)));
  EXPECT_TRUE(may_repeat(shop.update(id, strikes.set(1), field<&account::tags>.add("a"))));
  EXPECT_FALSE(may_repeat(shop.put(ada, returning::previous)));
  EXPECT_FALSE(may_repeat(shop.insert(ada)));
  EXPECT_FALSE(may_repeat(shop.update(id, strikes.increment(1))));
  EXPECT_FALSE(may_repeat(shop.update(id, field<&account::notes>.append("c"))));
  EXPECT_FALSE(may_repeat(shop.update(id, field<&account::notes>[0].unset())));
  EXPECT_FALSE(may_repeat(shop.update_if(id, strikes == 1, strikes.set(2))));
  EXPECT_FALSE(may_repeat(shop.modify(id, [](account& record) { ++record.strikes; })));
  ASSERT_TRUE(direct.put(user{"u"}));
  EXPECT_FALSE(may_repeat(shop.put(user{.id = "u", .revision = 1})));
  direct.put(product{"tea"});
  EXPECT_FALSE(may_repeat(shop.update(key<product>{"tea"}, field<&product::price>.increment(1))));
  EXPECT_TRUE(may_repeat(shop.erase(id)));
}

TEST_F(requests, a_repetition_that_meets_its_own_first_attempt_is_not_reported_as_a_refusal) {
  const auto resending = [&](const item_request& request) {
    if (!request.is_idempotent || request.operation == "GetItem") return forward(request);
    std::ignore = forward(request);
    item_reply reply = forward(request);
    reply.may_have_applied = true;
    return reply;
  };
  const auto passes = make_scripted_database(resending).table<pass>("shop");
  const auto tomorrow = std::chrono::system_clock::now() + 24h;
  EXPECT_TRUE(passes.put(pass{"a", tomorrow}));
  EXPECT_TRUE(passes.update(key<pass>{"a"}, field<&pass::ends>.set(tomorrow + 1h)));
  EXPECT_FAILS(passes.update(key<pass>{"a"}, field<&pass::ends>.set(timestamp{1s})),
               outcome_unknown, "repetition");
  EXPECT_FALSE(passes.get(key<pass>{"a"}));
}

TEST_F(requests, a_table_gets_its_time_to_live_though_the_reply_to_its_creation_is_lost) {
  const database db = make_scripted_database([&](const item_request& request) {
    if (request.operation == "CreateTable") std::ignore = forward(request);
    return forward(request);
  });
  db.table<order_item>("fresh").create_if_missing();
  EXPECT_THAT(real.request("DescribeTimeToLive", R"({"TableName":"fresh"})"),
              ::testing::HasSubstr("ENABLED"));
}

TEST_F(requests, a_batch_never_hides_an_unknown_outcome_behind_an_earlier_failure) {
  const shop_table shop = open_scripted_table(
      [](const item_request& /*request*/) -> item_reply { throw outcome_unknown{"injected"}; });
  const std::vector<order_item> items{{"\xff"}, {"fine"}};
  EXPECT_FAILS(shop.put_many(items), outcome_unknown, "2 of the first 2");
}

TEST_F(requests, an_update_learns_its_version_without_fetching_the_record) {
  ASSERT_TRUE(direct.put(user{"ada"}));
  std::string reply;
  const shop_table shop = open_scripted_table([&](const item_request& request) {
    const item_reply real_reply = forward(request);
    reply = real_reply.body;
    return real_reply;
  });
  EXPECT_EQ(
      shop.update(key<user>{"ada"}, returning::nothing, field<&user::points>.increment(1)).version,
      2);
  EXPECT_THAT(reply, ::testing::Not(::testing::HasSubstr("ada")));
}

TEST_F(requests, acks_count_the_statuses_that_were_set_after_the_take) {
  const auto jobs = real.queue<std::string>("jobs");
  jobs.push_all(std::vector(100, std::string(40 << 10, 'x')));
  auto taken = jobs.take_batch(100);
  transaction acks;
  for (auto& job : taken) {
    EXPECT_TRUE(job.set_status(std::string(4096, 's')));
    job.ack(acks);
  }
  EXPECT_FAILS(real.commit(acks), invalid_argument, "4 MB");
  EXPECT_EQ(jobs.stats().leased, 100);
}

TEST_F(requests, a_write_that_always_conflicts_throws_contention) {
  direct.put(account{"1"});
  int attempts = 0;
  const shop_table shop = open_scripted_table([&](const item_request& request) {
    if (request.operation == "UpdateItem") {
      direct.update(key<account>{"1"}, field<&account::credits>.set(++attempts));
    }
    return forward(request);
  });
  EXPECT_FAILS(shop.update(key<account>{"1"}, field<&account::home, &address::city>.set("Oslo")),
               contention, "account", "nothing was written");
  EXPECT_EQ(attempts, 90);
}

TEST_F(requests, stale_item_from_the_previous_lock_owner_causes_no_refusal_or_exception) {
  const auto require_credits = [](const account& record) {
    if (record.credits == 0) throw std::range_error{"no credits"};
  };
  const key<account> id{"1"};
  const std::vector<std::function<bool()>> writes{
      [&] {
        return static_cast<bool>(
            direct.modify(id, [](account& record) { return record.credits > 0; }));
      },
      [&] { return static_cast<bool>(direct.modify(id, require_credits)); },
      [&] {
        constexpr auto credits = field<&account::credits>;
        return direct.update_if(id, credits > 0, credits.increment(-1)).has_value();
      }};
  direct.put(account{"1"});
  const json::document scanned{real.request("Scan", R"({"TableName":"shop"})")};
  const std::string stale_item = (*scanned.root()["Items"].elements().begin()).text();
  direct.put(account{.id = "1", .credits = 5});
  for (const auto& write : writes) {
    std::optional<keyed_mutex::lock> owner{
        real.get_backend()->runtime->get_record_locks().acquire({}, "shop\n1#\naccount#")};
    owner->value = stale_item;
    const test_thread waiter{[&] { EXPECT_TRUE(write()); }};
    EXPECT_TRUE(wait_until([&] { return owner->has_waiters(); }));
    owner.reset();
  }
  EXPECT_EQ(direct.get(id)->credits, 4);
}

TEST_F(requests, shards_are_read_at_once) {
  for (const bool merged : {false, true}) {
    arrival_counter arrivals;
    const shop_table shop = open_scripted_table(
        [&](const item_request& request) {
          arrivals.arrive();
          EXPECT_TRUE(arrivals.wait_for(16));
          return forward(request);
        },
        32);
    const auto all = shop.query<product>();
    EXPECT_TRUE((merged ? all.in_key_order() : all).to_vector().empty());
  }
}

TEST_F(requests, the_next_page_is_fetched_while_the_caller_works_but_not_for_one_item) {
  direct.put_many(make_numbered_items(6));
  std::atomic<int> sent = 0;
  arrival_counter arrivals;
  const shop_table shop = open_scripted_table(
      [&](const item_request& request) {
        ++sent;
        arrivals.arrive();
        const std::string short_page = R"({"Limit":3,)" + std::string{request.body.substr(1)};
        return forward({request.operation, short_page});
      },
      4);
  const auto all = shop.query<order_item>("1");
  EXPECT_EQ(sent, 0);
  EXPECT_EQ(all.begin()->number, 0);
  EXPECT_EQ(sent, 1);
  auto at = all.begin();
  EXPECT_EQ((++at)->number, 1);
  EXPECT_TRUE(arrivals.wait_for(3));
}

TEST_F(requests, a_failed_page_is_an_error_and_not_the_end) {
  direct.put_many(make_numbered_items(4));
  int pages = 0;
  const shop_table shop = open_scripted_table([&](const item_request& request) {
    if (++pages == 2) throw error{errc::unavailable, "injected"};
    return forward({request.operation, R"({"Limit":2,)" + std::string{request.body.substr(1)}});
  });
  auto at = shop.query<order_item>("1").begin();
  ++at;
  EXPECT_FAILS(++at, unavailable, "injected");
  EXPECT_EQ(direct.query<order_item>("1").resume(at.cursor()).first()->number, 2);
}

TEST_F(requests, a_merge_can_be_resumed_after_a_failed_page) {
  for (const char* sku : {"a", "b", "c", "d", "e", "f", "g"}) direct.put(product{sku, 1});
  const shop_table shop = open_scripted_table([&](const item_request& request) {
    if (request.body.contains("ExclusiveStartKey")) throw error{errc::unavailable, "injected"};
    std::string body{request.body};
    body.replace(body.find(R"("Limit":)"), body.size(), R"("Limit":1})");
    return forward({request.operation, body});
  });
  auto at = shop.query<product>(by_price).in_key_order().begin();
  EXPECT_FAILS(++at, unavailable, "injected");
  EXPECT_EQ(direct.query<product>(by_price).in_key_order().resume(at.cursor()).count(), 6);
}

/// Splits a JSON array into its first `count` elements and the rest, each as an array's content.
std::pair<std::string, std::string> split_array(json::value array, int count) {
  std::pair<std::string, std::string> parts;
  for (const json::value element : array.elements()) {
    std::string& part = count-- > 0 ? parts.first : parts.second;
    part += (part.empty() ? "" : ",") + element.text();
  }
  return parts;
}

TEST_F(requests, unprocessed_items_and_keys_are_sent_again) {
  const shop_table shop = open_scripted_table(
      [&](const item_request& request) {
        const json::document parsed{request.body};
        const json::value requested = parsed.root()["RequestItems"]["shop"];
        const bool is_get = request.operation == "BatchGetItem";
        const auto [done, left] =
            split_array(is_get ? requested["Keys"] : requested, is_get ? 60 : 15);
        const auto listed = [&](const std::string& part) {
          return is_get ? R"({"shop":{"Keys":[)" + part + "]}}" : R"({"shop":[)" + part + "]}";
        };
        const std::string fewer = R"({"RequestItems":)" + listed(done) + '}';
        const json::document reply{forward({request.operation, fewer}).body};
        return item_reply{.body = is_get
                                      ? fmt::format(R"({{"Responses":{},"UnprocessedKeys":{}}})",
                                                    reply.root()["Responses"].text(), listed(left))
                                      : fmt::format(R"({{"UnprocessedItems":{}}})", listed(left))};
      },
      4);
  const std::vector<order_item> items = make_numbered_items(150);
  shop.put_many(items);
  EXPECT_EQ(direct.query<order_item>("1").to_vector(), items);
  EXPECT_THAT(shop.get_many(std::vector<key<order_item>>{items.begin(), items.end()}),
              ::testing::ElementsAreArray(items));
}

/// An endless input that counts how much of it has been read.
struct endless_items {
  struct iterator {
    order_item operator*() const { return {"1", *read}; }
    void operator++() const { ++*read; }
    bool operator!=(std::default_sentinel_t /*end*/) const { return true; }
    int* read;
  };
  iterator begin() { return {&read}; }
  static std::default_sentinel_t end() { return {}; }
  int read = 0;
};

TEST_F(requests, a_batch_streams_its_input_and_stops_at_an_outage) {
  int sent = 0;
  const shop_table shop = open_scripted_table([&](const item_request& request) {
    if (++sent > 10) throw error{errc::unavailable, "injected"};
    return forward(request);
  });
  endless_items input;
  try {
    shop.put_many(input);
    ADD_FAILURE() << "nothing was thrown";
  } catch (const batch_error& failure) {
    EXPECT_EQ(sent, 11);
    EXPECT_LE(input.read, 400);
    EXPECT_EQ(failure.consumed() - failure.failures().size(), 250);
    for (const batch_failure& failure : failure.failures()) {
      EXPECT_FALSE(direct.get(key<order_item>{"1", failure.position}));
    }
  }
  EXPECT_EQ(direct.query<order_item>("1").count(), 250);
}

TEST_F(requests, the_observer_receives_each_request) {
  std::vector<std::string> events;
  const auto observer = [&](const event& one) {
    EXPECT_GT(one.latency, 0ns);
    events.push_back(fmt::format("{} {} {} {} {}", one.operation, one.target, one.retries,
                                 one.consumed_capacity, one.failure));
  };
  const database db = make_scripted_database(
      [&](const item_request& request) {
        if (request.operation == "DeleteItem") throw outcome_unknown{"injected"};
        request.context.record_retry();
        request.context.record_retry();
        return forward(request);
      },
      1, {.observer = observer});
  const auto shop = db.table<order_item>("shop");
  EXPECT_TRUE(shop.insert(order_item{"secret"}));
  EXPECT_FALSE(shop.insert(order_item{"secret"}));
  EXPECT_TRUE(shop.get(key<order_item>{"secret", 0}));
  EXPECT_THROW(shop.erase(key<order_item>{"secret", 0}), outcome_unknown);
  EXPECT_THAT(events, ::testing::ElementsAre(
                          "PutItem shop 2 1 ", "PutItem shop 2 0 ConditionalCheckFailedException",
                          "GetItem shop 2 0.5 ", "DeleteItem shop 0 0 outcome_unknown"));
}

}  // namespace
}  // namespace trestle::testing
