#include <limits>

#include "contract/records/fixture.hpp"
#include "support/every_type.hpp"

namespace trestle::testing {
namespace {

using ::testing::HasSubstr;

struct profile_before {
  std::string id;
};
constexpr auto describe(tag<profile_before> /*type*/) {
  return schema{field<&profile_before::id>("id"),
                primary("profile", partition<&profile_before::id>)};
}

struct identified {
  std::string id;
};
struct profile : identified {
  int seats = 3;
  std::map<std::string, int> limits = {{"disk", 10}};
  std::vector<int> history = {1};
};
constexpr auto describe(tag<profile> /*type*/) {
  return schema{field<&profile::id>("id"), field<&profile::seats>("seats").or_default(),
                field<&profile::limits>("limits").or_default(),
                field<&profile::history>("history").or_default(),
                primary("profile", partition<&profile::id>)};
}

TEST_P(records, every_type_round_trips) {
  const auto all = open_as<every_type>();
  for (const every_type& record : {full_record(), empty_record()}) {
    all.put(record);
    EXPECT_EQ(all.get(key{record}, consistent), record);
  }
}

TEST_P(records, a_member_that_is_not_stored_reads_as_its_initial_value) {
  open_as<every_type>().put(every_type{.id = "a", .transient = 99});
  EXPECT_EQ(open_as<every_type>().get(key<every_type>{"a"}, consistent)->transient, 7);
}

TEST_P(records, bad_values_are_named_and_nothing_is_written) {
  const auto all = open_as<every_type>();
  const double nan = std::numeric_limits<double>::quiet_NaN();
  EXPECT_FAILS(all.put(every_type{.id = "a", .real = nan}), invalid_argument, "every", "real",
               "nan");
  EXPECT_FAILS(all.put(every_type{.id = "a", .real = 1e200}), invalid_argument, "real", "1E+126");
  EXPECT_FAILS(all.put(every_type{.id = "\xff"}), invalid_argument, "every", "id", "UTF-8");
  EXPECT_FAILS(all.put(every_type{.id = "a", .root = {"r", {{"\xc3"}}}}), invalid_argument,
               "root.children[0].label", "UTF-8");
  EXPECT_FAILS(all.put(every_type{.id = "a", .groups = {{"", {1}}}}), invalid_argument, "groups",
               "empty");
  EXPECT_FAILS(all.put(every_type{.id = std::string(2048, 'k')}), invalid_argument, "id", "2048");
  EXPECT_FAILS(all.put(every_type{.id = "a", .text = std::string(410'000, 'x')}), invalid_argument,
               "every", "400 KB", "text");
  EXPECT_FAILS(shop.put(order{.account_id = "a", .stops = {{std::string(210'000, 'x')}}}),
               invalid_argument, "order", "local indexes", "stops");
  every_type deep{.id = "a"};
  for (int level = 0; level < 16; ++level) deep.root = {"", {deep.root}};
  EXPECT_FAILS(all.put(deep), invalid_argument, "root", "32 levels");
  EXPECT_FAILS(shop.put(product{std::string(1020, 'k')}), invalid_argument, "product", "sku",
               "1024");
  EXPECT_EQ(count_items(), 0);
}

TEST_P(records, the_largest_item_and_deepest_nesting_are_stored) {
  every_type large{.id = std::string(2047, 'k'), .text = std::string(400'000, '"')};
  for (int level = 0; level < 14; ++level) large.root = {"", {large.root}};
  open_as<every_type>().put(large);
  EXPECT_EQ(open_as<every_type>().get(key{large}, consistent), large);
}

TEST_P(records, a_stored_value_that_does_not_fit_is_named) {
  const auto read_with = [&](const std::string& number) {
    put_item(R"({"pk":{"S":"a#"},"sk":{"S":"orderItem#a1#"},"accountId":{"S":"a"})" + number + '}');
    return shop.get(key<order_item>{"a", 1}, consistent);
  };
  EXPECT_FAILS(read_with(R"(,"number":{"S":"1"})"), invalid_data, "orderItem", "a#", "number",
               "expected a number, found a string");
  EXPECT_FAILS(read_with(R"(,"number":{"N":"1.5"})"), invalid_data, "number", "1.5");
  EXPECT_FAILS(read_with(R"(,"number":{"N":"9223372036854775808"})"), invalid_data, "number");
  EXPECT_FAILS(read_with(""), invalid_data, "number", "missing", "or_default");
  EXPECT_EQ(read_with(R"(,"number":{"N":"1"},"unknown":{"BOOL":true})"), (order_item{"a", 1}));
}

TEST_P(records, a_key_that_does_not_fit_its_type_is_refused) {
  EXPECT_FAILS((key<session>{"a", 5'000'000'000}), invalid_argument, "5000000000");
}

TEST_P(records, older_items_read_test_and_update_as_if_they_held_the_defaults) {
  open_as<profile_before>().put(profile_before{"p"});
  const auto profiles = open_as<profile>();
  const key<profile> id{"p"};
  constexpr auto seats = field<&profile::seats>;
  constexpr auto limits = field<&profile::limits>;
  EXPECT_EQ(profiles.get(id, consistent)->seats, 3);

  const auto matching = [&](const predicate<profile>& test) {
    return profiles.query<profile>("p").consistent().where(test).count();
  };
  EXPECT_EQ(matching(seats == 3), 1);
  EXPECT_EQ(matching(seats != 3), 0);
  EXPECT_EQ(matching(seats > 3), 0);
  EXPECT_EQ(matching(limits["disk"] >= 10 && field<&profile::id> == "p"), 1);
  EXPECT_FALSE(profiles.put_if(profile{{"missing"}}, seats == 3));

  const auto changed = profiles.update_if(id, seats == 3, seats.increment(1), limits["cpu"].set(2),
                                          field<&profile::history>.append(2));
  ASSERT_TRUE(changed);
  EXPECT_EQ(changed->seats, 4);
  EXPECT_EQ(changed->limits, (std::map<std::string, int>{{"cpu", 2}, {"disk", 10}}));
  EXPECT_THAT(changed->history, ElementsAre(1, 2));
  EXPECT_FAILS(profiles.update(id, field<&profile::id>.set("q")), invalid_argument, "primary key");
}

TEST_P(records, converted_fields_can_be_tested_and_updated) {
  const auto all = open_as<every_type>();
  all.put(full_record());
  const key<every_type> id{"full"};
  constexpr auto share = field<&every_type::share>;
  const auto changed = all.update_if(id, share == percent{40}, share.increment(percent{5}),
                                     field<&every_type::shares>.append(percent{3}),
                                     field<&every_type::by_number>[-3][1].set("y"),
                                     field<&every_type::shades>.remove(colour::red));
  ASSERT_TRUE(changed);
  EXPECT_EQ(changed->share.value, 45);
  EXPECT_EQ(changed->shares.items.size(), 3);
  EXPECT_THAT(changed->by_number.at(-3), ElementsAre("", "y"));
  EXPECT_THAT(changed->shades, ElementsAre(colour::blue));
  EXPECT_FAILS(all.update(id, share.increment(60)), invalid_argument, "share",
               "more than the whole");
  EXPECT_EQ(all.get(id, consistent), changed);
}

TEST_P(records, floating_point_increments_round_as_the_member_does) {
  const auto all = open_as<every_type>();
  const key<every_type> id{"a"};
  constexpr auto real = field<&every_type::real>;
  all.put(every_type{.id = "a", .single = 3e38F, .real = 0.1 + 0.2 - 0.3, .gaps = {std::nullopt}});
  EXPECT_EQ(all.update(id, real.increment(1e7))->real, 1e7);
  EXPECT_EQ(all.update(id, real.increment(1.0 / 3))->real, 1e7 + 1.0 / 3);
  EXPECT_TRUE(all.update_if(id, real == 1e7 + 1.0 / 3));
  EXPECT_FAILS(all.update(id, field<&every_type::single>.increment(3e38F)), invalid_argument,
               "single", "inf");
  EXPECT_THAT(all.update(id, field<&every_type::gaps>[0].set_if_absent(2))->gaps, ElementsAre(2));
}

TEST_P(records, equal_numbers_are_one_key) {
  shop.put(product{"a", 0.0});
  shop.put(product{"b", -0.0});
  EXPECT_EQ(shop.query<product>(by_price, 0).count(), 2);
}

TEST_P(records, a_raw_request_reaches_the_service) {
  EXPECT_THAT(db.request("DescribeTable", R"({"TableName":")" + shop.name() + "\"}"),
              HasSubstr("gsipk3"));
  EXPECT_FAILS(db.request("GetItem", "{}"), invalid_argument, "GetItem");
  EXPECT_FAILS(db.request("Get\r\nItem", "{}"), invalid_argument, "not an operation");
}

}  // namespace
}  // namespace trestle::testing
