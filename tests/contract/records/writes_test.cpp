#include "contract/records/fixture.hpp"
#include "trestle/raw.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

constexpr auto credits = field<&account::credits>;
constexpr auto email = field<&account::email>;
constexpr auto api_key = field<&account::api_key>;
constexpr auto tags = field<&account::tags>;
constexpr auto notes = field<&account::notes>;
constexpr auto quotas = field<&account::quotas>;
constexpr auto city = field<&account::home, &address::city>;

account make_account() {
  return {.id = "1",
          .email = "ada@example.com",
          .api_key = "k",
          .credits = 10,
          .home = {"Oslo", "0171"},
          .quotas = {{"a.b #c", 1}},
          .tags = {"new"},
          .notes = {"one"}};
}

TEST_P(records, put_insert_and_erase_return_the_record_requested) {
  const key<account> id{"1"};
  account richer = make_account();
  richer.credits = 99;
  EXPECT_FALSE(shop.get(id));
  EXPECT_EQ(shop.put(make_account(), returning::previous).record, std::nullopt);
  EXPECT_FALSE(shop.insert(richer));
  const auto refused = shop.insert(richer, returning::previous);
  EXPECT_EQ(refused.reason, refusal::already_exists);
  EXPECT_EQ(refused.record, make_account());
  EXPECT_EQ(shop.put(richer, returning::previous).record, make_account());
  EXPECT_EQ(shop.put(richer, returning::current).record, richer);
  EXPECT_EQ(shop.erase(id, returning::previous).record, richer);
  EXPECT_TRUE(shop.erase(id));
  EXPECT_TRUE(shop.insert(make_account()));
  EXPECT_EQ(shop.get(id, consistent, email, credits),
            std::tuple(make_account().email, std::int64_t{10}));
}

TEST_P(records, conditional_writes_say_why_they_were_refused) {
  const key<account> id{"1"};
  EXPECT_EQ(shop.erase_if(id, credits == 10).reason, refusal::missing);
  EXPECT_EQ(shop.update(id, returning::nothing, credits.set(1)).reason, refusal::missing);
  EXPECT_EQ(count_items(), 0);
  shop.put(make_account());
  EXPECT_EQ(shop.put_if(account{"1"}, credits > 10).reason, refusal::condition_failed);
  EXPECT_EQ(shop.erase_if(id, credits > 10).reason, refusal::condition_failed);
  EXPECT_FALSE(shop.update_if(id, credits > 10, credits.set(0)));
  EXPECT_EQ(shop.get(id, consistent), make_account());
  EXPECT_TRUE(shop.erase_if(id, credits == 10));
}

TEST_P(records, every_kind_of_update_applies) {
  shop.put(make_account());
  const key<account> id{"1"};
  const auto before =
      shop.update(id, returning::previous, credits.increment(-15), city.set("Bergen"),
                  quotas["a.b #c"].increment(2), quotas["new"].set_if_absent(5),
                  tags.add({"x", "y"}), notes.append("two"), api_key.unset());
  EXPECT_EQ(before.record, make_account());
  const std::vector<change<account>> more{tags.remove("new"), notes.prepend({"a", "b"}),
                                          quotas["new"].set_if_absent(6), quotas["a.b #c"].unset()};
  ASSERT_TRUE(shop.update(id, more, api_key.set_if_absent("fresh")));
  EXPECT_EQ(shop.update(id, notes[1].unset(), tags.add({})),
            (account{.id = "1",
                     .email = "ada@example.com",
                     .api_key = "fresh",
                     .credits = -5,
                     .home = {"Bergen", "0171"},
                     .quotas = {{"new", 5}},
                     .tags = {"x", "y"},
                     .notes = {"a", "one", "two"}}));
  EXPECT_THAT(shop.update(id, tags.set({}))->tags, IsEmpty());
  EXPECT_TRUE(shop.update(id));
}

TEST_P(records, an_empty_set_inside_a_map_can_be_added_to) {
  shop.put(account{.id = "1", .groups = {{"a", {}}, {"b", {}}}});
  constexpr auto groups = field<&account::groups>;
  EXPECT_EQ(shop.update(key<account>{"1"}, groups["a"].add(1), groups["b"].remove(1))->groups,
            (std::map<std::string, std::set<int>>{{"a", {1}}, {"b", {}}}));
}

TEST_P(records, a_set_inside_a_map_remains_after_its_last_element_is_removed) {
  shop.put(account{.id = "1", .groups = {{"a", {1}}, {"b", {1, 2}}}});
  constexpr auto groups = field<&account::groups>;
  EXPECT_EQ(shop.update(key<account>{"1"}, groups["a"].remove(1), groups["b"].remove(1))->groups,
            (std::map<std::string, std::set<int>>{{"a", {}}, {"b", {2}}}));
}

TEST_P(records, an_upsert_can_be_conditional) {
  const auto newer = [&](std::int64_t sequence) {
    return shop
        .upsert_if(account{.id = "1", .credits = sequence}, credits.absent() || credits < sequence,
                   returning::nothing)
        .reason;
  };
  EXPECT_EQ(newer(5), refusal::none);
  EXPECT_EQ(newer(4), refusal::condition_failed);
  EXPECT_EQ(newer(6), refusal::none);
}

TEST_P(records, an_update_that_would_invalidate_the_record_writes_nothing) {
  shop.put(make_account());
  const key<account> id{"1"};
  constexpr auto strikes = field<&account::strikes>;
  EXPECT_FAILS(shop.update(id, strikes.increment(-1)), invalid_argument, "account", "strikes",
               "0 to 255");
  EXPECT_FAILS(shop.update(id, strikes.increment(256)), invalid_argument, "strikes");
  EXPECT_FAILS(shop.update(id, credits.increment(INT64_MAX)), invalid_argument, "credits");
  EXPECT_FAILS(shop.update(id, email.set("\xff")), invalid_argument, "account", "email", "UTF-8");
  EXPECT_FAILS(shop.update(id, tags.add("a"), tags.remove("b")), invalid_argument, "account",
               "overlap");
  EXPECT_FAILS(shop.update(id, notes.append(std::string(410'000, 'x'))), invalid_argument,
               "account", "size");
  EXPECT_FAILS(shop.update(id, raw_change<account>("REMOVE email")), invalid_argument, "email");
  EXPECT_FAILS(shop.update(id, raw_change<account>("REMOVE gsipk1")), invalid_argument, "gsipk1");
  EXPECT_FAILS(shop.update(id, raw_change<account>("SET accountId = email")), invalid_argument,
               "accountId");
  EXPECT_FAILS(shop.update(id, raw_change<account>("credits = :x")), invalid_argument, ":x");
  EXPECT_EQ(shop.get(id, consistent), make_account());
  EXPECT_EQ(shop.update(id, strikes.increment(255))->strikes, 255);
}

TEST_P(records, every_operator_means_the_same_as_a_filter_and_as_a_condition) {
  shop.put(make_account());
  const std::vector<std::pair<predicate<account>, bool>> cases{
      {credits == 10, true},
      {credits != 10, false},
      {credits < 10, false},
      {credits <= 10, true},
      {credits > 9, true},
      {credits >= 11, false},
      {credits.between(10, 11), true},
      {credits.between(11, 9), false},
      {credits.in({1, 10}), true},
      {credits.in(std::vector<int>{}), false},
      {credits.in(std::vector<int>(150, 10)), true},
      {credits > field<&account::strikes>, true},

      {email.begins_with("ada@"), true},
      {email.contains("@exam"), true},
      {email.size() == 15, true},
      {email.has_type("N"), false},
      {api_key == "k", true},
      {api_key == std::nullopt, false},
      {api_key != std::nullopt, true},
      {api_key.exists() && quotas["none"].absent(), true},
      {tags.contains("new") && notes.contains("one") && notes[0] == "one", true},
      {tags == std::set<std::string>{}, false},
      {field<&account::home> == address{"Oslo", "0171"}, true},
      {field<&account::home>[field<&address::postcode>] == "0171", true},
      {quotas["a.b #c"] == 1, true},
      {!(credits == 10 || city == "Rome"), false},
      {(credits == 1 || credits == 10) && city == "Rome", false},
      {credits == 10 || (credits == 1 && city == "Rome"), true},
      {raw_condition<account>("credits = :a OR credits = :b", {}, {{":a", 10}, {":b", 1}}) &&
           city == "Rome",
       false},
      {raw_condition<account>(" (#c = :a) ", {{"#c", "credits"}}, {{":a", 10}}) &&
           raw_condition<account>("(#c = :a) OR (#c = :a)", {{"#c", "apiKey"}}, {{":a", "k"}}),
       true}};
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const auto& [test, expected] = cases[index];
    EXPECT_EQ(shop.query<account>("1").consistent().where(test).count(), expected ? 1 : 0) << index;
    EXPECT_EQ(static_cast<bool>(shop.put_if(make_account(), test)), expected) << index;
  }
  EXPECT_FAILS(shop.put_if(make_account(), raw_condition<account>("a = b) OR (c = d")),
               invalid_argument, "parentheses");
}

TEST_P(records, an_empty_set_is_tested_as_empty) {
  shop.put(account{"1"});
  for (const auto& test :
       {tags.size() == 0, tags == std::set<std::string>{}, !tags.contains("a")}) {
    EXPECT_TRUE(shop.update_if(key<account>{"1"}, test));
  }
}

TEST_P(records, times_compare_as_times) {
  shop.put(order{.account_id = "1", .placed = timestamp{500ms}});
  EXPECT_EQ(shop.query<order>("1").consistent().where(field<&order::placed> > timestamp{}).count(),
            1);
}

TEST_P(records, upsert_creates_and_then_removes_what_is_empty) {
  EXPECT_EQ(shop.upsert(make_account()), make_account());
  const std::string upserted = format_stored_item("1#", "account#");
  shop.put(make_account());
  EXPECT_EQ(format_stored_item("1#", "account#"), upserted);

  const account bare{.id = "1", .email = "new@example.com"};
  EXPECT_EQ(shop.upsert(bare, returning::previous).record, make_account());
  EXPECT_EQ(shop.get(key{bare}, consistent), bare);
  EXPECT_EQ(shop.query<account>(by_api_key, "k").count(), 0);
}

TEST_P(records, upsert_keeps_named_fields_and_their_keys) {
  account visit{.id = "1", .email = "first@example.com", .credits = 100};
  EXPECT_EQ(shop.upsert(visit, keep(email), keep(api_key), credits.increment(1))->credits, 101);
  visit.email = "second@example.com";
  visit.api_key = "second";
  visit.notes = {"seen"};
  EXPECT_EQ(shop.upsert(visit, keep(email), keep(api_key), credits.increment(1)),
            (account{.id = "1", .email = "first@example.com", .credits = 102, .notes = {"seen"}}));
  EXPECT_EQ(shop.query<account>(by_email, "first@example.com").count(), 1);
  EXPECT_EQ(shop.query<account>(by_email, "second@example.com").count(), 0);
  EXPECT_EQ(shop.query<account>(by_city, address{}, 102).count(), 1);
}

TEST_P(records, an_update_leaves_the_item_that_a_put_would) {
  const key<account> id{"1"};
  const std::vector<std::vector<change<account>>> updates{
      {email.set("b@example.com")},
      {api_key.unset()},
      {api_key.set_if_absent("again")},
      {credits.increment(-30)},
      {credits.set(7)},
      {city.set("Rome")},
      {field<&account::home>.set({"Paris", "75"})},
      {raw_change<account>("set credits = strikes + :n remove apiKey", {}, {{":n", 4}}),
       tags.add("raw")}};
  shop.put(make_account());
  for (const auto& changes : updates) {
    const auto changed = shop.update(id, changes);
    const std::string item = format_stored_item("1#", "account#");
    shop.put(*changed);
    const auto keys_of = [](const std::string& text) {
      return text.substr(text.find("gsi"), text.find("home=") - text.find("gsi"));
    };
    EXPECT_EQ(keys_of(item), keys_of(format_stored_item("1#", "account#")));
  }
  EXPECT_EQ(shop.query<account>(by_city, address{"Paris", "75"}, 4).count(), 1);
}

TEST_P(records, a_conditional_index_follows_the_fields_that_it_tests) {
  constexpr auto total = field<&order::total>;
  constexpr auto state = field<&order::state>;
  const key<order> id{"1", 1};
  const auto listed = [&] { return shop.query<order>(big_open, "1").count(); };
  shop.put(order{.account_id = "1", .number = 1, .total = decimal{"99.99"}});
  EXPECT_EQ(listed(), 0);
  shop.update(id, total.increment(decimal{"0.01"}));
  EXPECT_EQ(listed(), 1);
  shop.update(id, state.set("paid"));
  EXPECT_EQ(listed(), 0);
  EXPECT_EQ(shop.query<order>(by_state, "1", "paid").consistent().count(), 1);
  shop.update(id, state.set("open"));
  EXPECT_EQ(listed(), 1);
}

TEST_P(records, an_update_reads_only_when_a_key_needs_it) {
  shop.put(make_account());
  const auto count_requests = [&](const change<account>& one) {
    const int before = *request_count;
    shop.update(key<account>{"1"}, one);
    return *request_count - before;
  };
  EXPECT_EQ(count_requests(notes.append("x")), 1);
  EXPECT_EQ(count_requests(email.set("x")), 1);
  EXPECT_EQ(count_requests(credits.set(1)), 1);
  EXPECT_EQ(count_requests(credits.increment(1)), 2);
}

TEST_P(records, racing_updates_to_parts_of_one_key_keep_it_right) {
  shop.put(account{"1"});
  run_on_threads(4, [&](int thread) {
    for (int round = 0; round < 10; ++round) {
      ASSERT_TRUE(shop.update(
          key<account>{"1"}, thread == 0 ? city.set(std::to_string(round)) : credits.increment(1)));
    }
  });
  EXPECT_EQ(shop.query<account>(by_city, address{"9", ""}, 30).count(), 1);
}

TEST_P(records, modify_loses_no_concurrent_change) {
  shop.put(account{"1"});
  const key<account> id{"1"};
  run_on_threads(4, [&](int /*thread*/) {
    for (int round = 0; round < 5; ++round) {
      ASSERT_TRUE(shop.modify(
          id, [](account& record) { record.notes.push_back(std::to_string(record.credits++)); }));
    }
  });
  const auto done = shop.get(id, consistent);
  EXPECT_EQ(done->notes.back(), "19");
  EXPECT_EQ(shop.query<account>(by_city, address{}, 20).count(), 1);
  EXPECT_EQ(shop.modify(id, [](account& /*record*/) { return false; }).reason,
            refusal::condition_failed);
  EXPECT_EQ(shop.modify(key<account>{"2"}, [](account& /*record*/) {}).reason, refusal::missing);
  EXPECT_FAILS(shop.modify(id, [](account& record) { record.id = "2"; }), invalid_argument,
               "primary key");
}

}  // namespace
}  // namespace trestle::testing
