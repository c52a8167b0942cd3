#include "contract/records/fixture.hpp"

// Transactions and batches.
namespace trestle::testing {
namespace {

constexpr auto balance = field<&account::credits>;

TEST_P(records, a_transaction_spans_types_and_tables_and_keeps_keys_right) {
  const auto archive = make_other_table<order>();
  archive.create_if_missing();
  shop.put(account{.id = "1", .credits = 10});
  shop.put(order{"1", 1});
  transaction tx;
  {
    const order moved{"1", 1};  // Gone before the commit.
    archive.insert(tx, moved);
    shop.erase(tx, key{moved});
  }
  shop.update_if(tx, key<account>{"1"}, balance >= 4, balance.increment(-4));
  shop.upsert(tx, product{"tea", 2}, field<&product::price>.increment(1));
  shop.check_absent(tx, key<order>{"1", 2});
  shop.insert(tx, user{"u", "u@x"});
  const commit_result result = db.commit(tx);
  ASSERT_TRUE(result);
  EXPECT_THAT(result.versions, ElementsAre(0, 0, 0, 0, 0, 1));

  const auto [kept, gone, again, tea] =
      read_together(archive.at(key<order>{"1", 1}), shop.at(key<order>{"1", 1}),
                    archive.at(key<order>{"1", 1}), shop.at(key<product>{"tea"}));
  EXPECT_EQ(kept, (order{"1", 1}));
  EXPECT_EQ(again, kept);
  EXPECT_FALSE(gone);
  EXPECT_EQ(tea->price, 3);
  EXPECT_EQ(shop.query<account>(by_city, address{}, 6).count(), 1);
  EXPECT_TRUE(db.commit(transaction{}));
}

TEST_P(records, a_refused_transaction_writes_nothing_and_gives_each_reason) {
  shop.put(account{"1"});
  shop.put(order{"1", 1});
  ASSERT_TRUE(shop.insert(user{"u", "u@x"}));
  const std::size_t items = count_items();
  transaction tx;
  shop.put(tx, product{"tea"});
  shop.insert(tx, order{"1", 1});
  shop.check(tx, key<account>{"1"}, balance > 0);
  shop.update(tx, key<account>{"2"}, balance.set(1));
  shop.insert(tx, user{"v", "u@x"});
  const commit_result result = db.commit(tx);
  EXPECT_THAT(result.refused, ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(result.reasons, ElementsAre(refusal::already_exists, refusal::condition_failed,
                                          refusal::missing, refusal::not_unique));
  transaction stale;
  shop.erase(stale, key<user>{"u"}.at_version(7));
  shop.check(stale, key<account>{"2"});
  EXPECT_THAT(db.commit(stale).reasons, ElementsAre(refusal::stale_version, refusal::missing));
  EXPECT_EQ(count_items(), items);
}

TEST_P(records, unique_values_can_be_swapped_within_a_transaction) {
  constexpr auto email = field<&user::email>;
  ASSERT_TRUE(shop.insert(user{"a", "1"}) && shop.insert(user{"b", "2"}));
  transaction swap;
  shop.update(swap, key<user>{"a"}, email.set("2"));
  shop.update(swap, key<user>{"b"}, email.set("1"));
  EXPECT_THAT(db.commit(swap).versions, ElementsAre(2, 2));
  EXPECT_FALSE(shop.insert(user{"c", "1"}) || shop.insert(user{"c", "2"}));

  transaction both;
  shop.insert(both, user{"c", "3"});
  shop.insert(both, user{"d", "3"});
  EXPECT_THAT(db.commit(both).refused, ElementsAre(1));
}

TEST_P(records, a_token_makes_a_transaction_apply_once) {
  shop.put(account{.id = "1", .credits = 5});
  const auto spend = [&](const char* token, int amount) {
    transaction tx{token};
    shop.update_if(tx, key<account>{"1"}, balance >= amount, balance.increment(-amount));
    return db.commit(tx);
  };
  EXPECT_FALSE(spend("first", 6));
  EXPECT_FALSE(spend("first", 2).replayed);
  EXPECT_TRUE(spend("first", 2).replayed);
  EXPECT_TRUE(spend("second", 3));
  const commit_result again = spend("second", 3);  // Its condition no longer holds.
  EXPECT_TRUE(again && again.replayed);
  EXPECT_EQ(shop.get(key<account>{"1"}, consistent)->credits, 0);

  transaction strike{"third"};  // A second one would overflow.
  shop.update(strike, key<account>{"1"}, field<&account::strikes>.increment(200),
              balance.increment(1));
  EXPECT_FALSE(db.commit(strike).replayed);
  EXPECT_TRUE(db.commit(strike).replayed);
}

TEST_P(records, a_transaction_past_dynamodbs_limits_is_refused_everywhere) {
  transaction many;
  for (int number = 0; number < 100; ++number) shop.put(many, order_item{"1", number});
  EXPECT_TRUE(db.commit(many));
  shop.put(many, order_item{"1", 100});
  EXPECT_FAILS(db.commit(many), invalid_argument, "100", "101");

  transaction twice;
  shop.put(twice, account{"1"});
  shop.check(twice, key<account>{"1"});
  EXPECT_FAILS(db.commit(twice), invalid_argument, "account", "only once");

  transaction oversized;
  for (int index = 0; index < 12; ++index)
    shop.put(oversized, product{std::to_string(index), 0, std::string(390'000, 'x')});
  EXPECT_FAILS(db.commit(oversized), invalid_argument, "MB");
  EXPECT_FAILS(open(url).commit(twice), invalid_argument, "another database");
  EXPECT_EQ(count_items(), 100);
}

TEST_P(records, readers_never_see_half_a_transfer) {
  shop.put_many(std::vector<account>{{.id = "0", .credits = 50}, {.id = "1", .credits = 50}});
  const key<account> left{"0"};
  const key<account> right{"1"};
  run_on_threads(3, [&](int thread) {
    for (int round = 0; round < 8; ++round) {
      if (thread == 2) {
        const auto [one, other] = read_together(shop.at(left), shop.at(right));
        ASSERT_EQ(one->credits + other->credits, 100);
        continue;
      }
      transaction tx;
      shop.update(tx, thread == 0 ? left : right, balance.increment(-1 - thread));
      shop.update(tx, thread == 0 ? right : left, balance.increment(1 + thread));
      ASSERT_TRUE(db.commit(tx));
    }
  });
  EXPECT_EQ(shop.query<account>(by_city, address{}, 58).count(), 1);
}

TEST_P(records, batches_of_any_size_return_results_in_the_callers_order) {
  std::vector<order_item> items;
  std::vector<key<order_item>> keys;
  for (int number = 0; number < 230; ++number) {
    items.push_back({"1", number});
    keys.emplace_back("1", 239 - number);
  }
  keys.push_back(keys.back());
  shop.put_many(items);
  const auto found = shop.get_many(keys, consistent);
  ASSERT_EQ(found.size(), keys.size());
  for (std::size_t index = 0; index < keys.size(); ++index) {
    const std::int64_t number = std::get<1>(keys[index].parts());
    EXPECT_EQ(found[index], number < 230 ? std::optional(order_item{"1", number}) : std::nullopt);
  }
  shop.erase_many(keys);
  EXPECT_EQ(count_items(), 10);
}

TEST_P(records, a_batch_mixes_types_and_its_last_write_to_a_key_wins) {
  using input = std::variant<account, product, user, key<product>>;
  shop.write_many(std::vector<input>{product{"a", 1}, account{"1"}, product{"a", 2}, product{"b"},
                                     key<product>{"b"}, user{"u"}, user{.id = "u", .revision = 1}});
  using id = std::variant<key<product>, key<account>>;
  using row = std::variant<product, account>;
  EXPECT_THAT(
      shop.get_many(std::vector<id>{key<account>{"1"}, key<product>{"b"}, key<product>{"a"}},
                    consistent),
      ElementsAre(row{account{"1"}}, std::nullopt, row{product{"a", 2}}));
  EXPECT_EQ(shop.get(key<user>{"u"}, consistent)->revision, 2);

  const auto copy = make_other_table<product>();
  copy.create_if_missing();
  copy.put_many(shop.query<product>().consistent());
  EXPECT_EQ(copy.get(key<product>{"a"}, consistent), (product{"a", 2}));
}

TEST_P(records, a_batch_reports_what_it_could_not_do_and_does_the_rest) {
  ASSERT_TRUE(shop.insert(user{"u", "taken"}));
  try {
    shop.put_many(std::vector<std::variant<product, user>>{product{"\xff"}, product{"a"},
                                                           user{"v", "taken"}, user{"w"}});
    ADD_FAILURE() << "nothing was thrown";
  } catch (const batch_error& failure) {
    EXPECT_EQ(failure.consumed(), 4);
    EXPECT_THAT(column(failure.failures(), &batch_failure::position), ElementsAre(0, 2));
    EXPECT_THAT(failure.failures().front().message, ::testing::HasSubstr("UTF-8"));
    EXPECT_EQ(failure.failures().back().reason, refusal::not_unique);
  }
  EXPECT_TRUE(shop.get(key<product>{"a"}, consistent) && shop.get(key<user>{"w"}, consistent));
  EXPECT_FAILS(make_other_table<product>().get_many(std::vector{key<product>{"a"}}), no_such_table);
}

}  // namespace
}  // namespace trestle::testing
