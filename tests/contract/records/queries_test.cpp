#include <algorithm>
#include <iterator>

#include "contract/records/fixture.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAreArray;
using ::testing::UnorderedElementsAreArray;

static_assert(std::input_iterator<item_iterator<detail::whole_rows<order>>>);

template <class Query>
std::vector<std::int64_t> get_numbers(const Query& orders) {
  return column(orders, &order::number);
}

std::vector<product> make_catalogue(int size) {
  std::vector<product> all;
  all.reserve(static_cast<std::size_t>(size));
  // Many equal prices, so that a merge meets ties within and between shards.
  for (int index = 0; index < size; ++index)
    all.push_back({std::to_string(1000 + index), index % 4 - 1.5});
  return all;
}

/// Follows cursors to the end.
template <class Query>
auto read_all_pages(const Query& query, std::size_t size,
                    std::optional<std::size_t> max_requests = {}) {
  std::vector<typename Query::row> all;
  std::optional<std::string> cursor;
  do {
    auto one = query.page(size, cursor, max_requests);
    EXPECT_TRUE(one.items.size() == size || !one.next || max_requests);
    all.insert(all.end(), one.items.begin(), one.items.end());
    cursor = one.next;
  } while (cursor && all.size() < 1000);
  return all;
}

TEST_P(records, ranges_follow_the_order_of_numbers) {
  for (const int number : {10, -1, 2, -10, 100, 1, -2, 0}) shop.put(order{"1", number});
  const auto all = shop.query<order>("1").consistent();
  EXPECT_THAT(get_numbers(all), ElementsAre(-10, -2, -1, 0, 1, 2, 10, 100));
  EXPECT_THAT(get_numbers(all.from(-2).to(2).descending()), ElementsAre(2, 1, 0, -1, -2));
  EXPECT_THAT(get_numbers(all.after(-2).before(10)), ElementsAre(-1, 0, 1, 2));
  EXPECT_THAT(get_numbers(all.from(3).to(2)), IsEmpty());
  EXPECT_THAT(get_numbers(all.limit(2)), ElementsAre(-10, -2));
  EXPECT_THAT(get_numbers(shop.query<order>("1", 1).consistent()), ElementsAre(1));
  EXPECT_EQ(all.descending().first()->number, 100);
  EXPECT_EQ(all.after(0).count(), 4);
  EXPECT_EQ(all.limit(3).count(), 3);
}

TEST_P(records, compound_keys_match_and_sort_part_by_part) {
  const std::vector<std::pair<const char*, timestamp>> sorted{{"", {}},
                                                              {"Ann", timestamp{-1ns}},
                                                              {"Ann", timestamp{90ms}},
                                                              {"Ann", timestamp{500ms}},
                                                              {"Ann Lee", {}},
                                                              {"Ann#", {}},
                                                              {"Anna", {}},
                                                              {"Åse", {}},
                                                              {"Æ", {}}};
  for (int index = 0; const auto& [state, placed] : sorted)
    shop.put(order{"1", index++, state, placed});
  const auto all = shop.query<order>(by_state, "1").consistent();
  EXPECT_THAT(get_numbers(all), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8));
  EXPECT_THAT(get_numbers(shop.query<order>(by_state, "1", "Ann")), ElementsAre(1, 2, 3));
  EXPECT_THAT(get_numbers(shop.query<order>(by_state, "1", "Ann").after(timestamp{90ms})),
              ElementsAre(3));
  EXPECT_THAT(get_numbers(all.from("Ann", timestamp{90ms}).to("Ann Lee")), ElementsAre(2, 3, 4));
  EXPECT_THAT(get_numbers(all.after("Ann").before("Anna")), ElementsAre(4, 5));
  EXPECT_THAT(get_numbers(all.before("")), IsEmpty());
  EXPECT_THAT(get_numbers(all.starts_with("Ann ")), ElementsAre(4));
  EXPECT_THAT(get_numbers(all.starts_with("An").after("Ann")), ElementsAre(4, 5, 6));
  EXPECT_THAT(get_numbers(all.starts_with("Å")), ElementsAre(7));
  EXPECT_EQ(all.starts_with("").count(), 9);
}

enum class urgency : std::uint8_t { low, normal, high };
constexpr auto describe(tag<urgency> /*type*/) {
  return enumeration<urgency>(
      {{urgency::low, "low"}, {urgency::normal, "normal"}, {urgency::high, "high"}});
}

struct task {
  std::string owner;
  urgency level = urgency::low;
  int number = 0;
};
constexpr auto describe(tag<task> /*type*/) {
  return schema{field<&task::owner>("owner"), field<&task::level>("level"),
                field<&task::number>("number"),
                primary("task", partition<&task::owner>, range<&task::level, &task::number>)};
}

// An enum as the last part of a bound is in tests/compile_fail.
TEST_P(records, range_that_spans_the_values_of_an_enum_is_refused) {
  using enum urgency;
  open_as<task>().put_many(std::vector<task>{{"a", low, 1}, {"a", low, 2}, {"a", normal, 3}});
  const auto tasks = open_as<task>().query<task>("a").consistent();
  EXPECT_THAT(column(tasks.from(low, 2).to(low, 9), &task::number), ElementsAre(2));
  EXPECT_EQ(open_as<task>().query<task>("a", low).consistent().from(2).count(), 1);
  EXPECT_FAILS(tasks.from(low, 0).to(high, 9).count(), invalid_argument, "level", "enum");
  EXPECT_FAILS(tasks.after(low, 0).count(), invalid_argument, "level", "enum");
}

TEST_P(records, a_query_returns_only_the_types_that_it_names) {
  shop.put(account{"1"});
  shop.put(order{"1", 1});
  shop.put(order{"10", 2});
  shop.put(order_item{"1", 3});
  EXPECT_THAT(get_numbers(shop.query<order>("1")), ElementsAre(1));
  EXPECT_EQ(shop.query<account>("1").count(), 1);
  using row = std::variant<order_item, account>;
  const auto family = shop.query<order_item, account>("1").consistent();
  EXPECT_THAT(family.to_vector(), ElementsAre(row{account{"1"}}, row{order_item{"1", 3}}));
  EXPECT_EQ(read_all_pages(family, 1), family.to_vector());
  EXPECT_EQ(family.count(), 2);
}

/// Its index keys cannot be distinguished from those of an account and of an order.
struct similar_record {
  std::string account_id;
  std::string email;
  std::string state = "open";
};
constexpr auto describe(tag<similar_record> /*type*/) {
  return schema{field<&similar_record::account_id>("accountId"),
                field<&similar_record::email>("email"),
                field<&similar_record::state>("state"),
                primary("lookalike", partition<&similar_record::account_id>),
                by_email("accountByEmail", partition<&similar_record::email>),
                by_state("orderByState", range<&similar_record::state>)};
}

TEST_P(records, a_count_on_an_index_leaves_out_other_types_with_the_same_prefix) {
  shop.put(account{"1", "ada@example.com"});
  shop.put(order{"1", 1});
  open_as<similar_record>().put(similar_record{"1", "ada@example.com"});
  EXPECT_EQ(shop.query<account>(by_email, "ada@example.com").count(), 1);
  EXPECT_EQ(shop.query<order>(by_state, "1").count(), 1);
}

TEST_P(records, a_projection_yields_tuples) {
  shop.put(order{.account_id = "1", .number = 7, .stops = {{"Oslo"}}});
  shop.put(order{.account_id = "1", .number = 8, .stops = {{"Rome"}}});
  const auto picked = shop.query<order>(by_state, "1")
                          .select(field<&order::number>, field<&order::state>)
                          .where(field<&order::stops>[0][field<&address::city>] != "Oslo");
  EXPECT_THAT(read_all_pages(picked.descending(), 1), ElementsAre(std::tuple{8, "open"}));
}

TEST_P(records, pages_resume_just_after_their_last_item) {
  for (std::int64_t number = 0; number < 12; ++number)
    shop.put(order{"1", number * 2, number % 3 == 0 ? "a" : "b"});
  const auto all = shop.query<order>("1").consistent();
  const auto filtered = all.where(field<&order::state> == "a");
  for (const std::size_t size : {1U, 5U, 12U}) {
    EXPECT_EQ(read_all_pages(all.descending(), size), all.descending().to_vector());
    EXPECT_THAT(get_numbers(read_all_pages(filtered, size)), ElementsAre(0, 6, 12, 18));
  }
  EXPECT_THAT(get_numbers(read_all_pages(filtered, 2, 1)), ElementsAre(0, 6, 12, 18));
  EXPECT_FALSE(all.page(12).next);
  // Equal index keys: every row is still returned once.
  EXPECT_EQ(read_all_pages(shop.query<order>(by_state, "1"), 1),
            shop.query<order>(by_state, "1").to_vector());

  const auto first = filtered.page(1);
  shop.put(order{"1", 1, "a"});
  EXPECT_THAT(get_numbers(filtered.page(1, first.next).items), ElementsAre(1));
  auto iterator = all.begin();
  EXPECT_EQ(all.resume((++iterator).cursor()).first()->number, 2);
}

TEST_P(records, paging_passes_the_services_megabyte_limit) {
  std::vector<order> large;
  large.reserve(20);
  for (int number = 0; number < 20; ++number) {
    large.push_back({.account_id = "1", .number = number, .stops = {{std::string(120'000, 'x')}}});
  }
  shop.put_many(large);
  const auto all = shop.query<order>("1").consistent();
  EXPECT_TRUE(all.to_vector() == large);
  EXPECT_TRUE(read_all_pages(all, 13) == large);
  EXPECT_EQ(all.count(), 20);
}

TEST_P(records, a_cursor_serves_only_its_own_query) {
  for (const int number : {1, 2, 3}) shop.put(order{"1 ?&", number});
  const auto all = shop.query<order>("1 ?&").consistent();
  const std::string cursor = *all.page(1).next;
  EXPECT_THAT(cursor, ::testing::MatchesRegex("[A-Za-z0-9_-]+"));
  EXPECT_FAILS(shop.query<order>("2").page(1, cursor), invalid_argument, "another query");
  EXPECT_FAILS(shop.query<order_item>("1 ?&").page(1, cursor), invalid_argument, "another query");
  EXPECT_FAILS(shop.query<order>(by_state, "1 ?&").page(1, cursor), invalid_argument,
               "another query");
  EXPECT_FAILS(all.descending().page(1, cursor), invalid_argument, "another query");
  EXPECT_FAILS(all.from(1).page(1, cursor), invalid_argument, "another query");
  EXPECT_FAILS(all.where(field<&order::number> > 0).page(1, cursor), invalid_argument,
               "another query");
  std::string damaged = cursor;
  damaged[damaged.size() / 2] ^= 1;
  for (const std::string& bad : {damaged, cursor.substr(1), std::string{}, std::string{"{}"}}) {
    EXPECT_FAILS(all.page(1, bad), invalid_argument, "malformed");
  }
}

TEST_P(records, a_sharded_query_returns_each_record_once) {
  const std::vector<product> all = make_catalogue(60);
  shop.put_many(all);
  const auto query = shop.query<product>().consistent();
  EXPECT_THAT(query.to_vector(), UnorderedElementsAreArray(all));
  EXPECT_THAT(read_all_pages(query, 7), UnorderedElementsAreArray(all));
  EXPECT_THAT(read_all_pages(query, 7, 2), UnorderedElementsAreArray(all));
  EXPECT_EQ(query.starts_with("101").count(), 10);
  EXPECT_EQ(shop.get(key<product>{"1007"}, consistent), all[7]);

  std::vector<product> returned;
  auto iterator = query.begin();
  for (; returned.size() < 20; ++iterator) returned.push_back(*iterator);
  returned.push_back(*iterator);
  for (const product& rest : query.resume(iterator.cursor())) returned.push_back(rest);
  EXPECT_THAT(returned, UnorderedElementsAreArray(all));
}

TEST_P(records, shards_merge_in_key_order_and_resume_among_ties) {
  std::vector<product> all = make_catalogue(60);
  shop.put_many(all);
  EXPECT_EQ(shop.query<product>().consistent().in_key_order().to_vector(), all);
  EXPECT_THAT(read_all_pages(shop.query<product>().descending(), 25),
              ElementsAreArray(all.rbegin(), all.rend()));

  for (const auto& query :
       {shop.query<product>(by_price).in_key_order(), shop.query<product>(by_price).descending()}) {
    const std::vector<product> whole = query.to_vector();
    const std::vector<double> prices = column(whole, &product::price);
    EXPECT_TRUE(std::ranges::is_sorted(prices) || std::is_sorted(prices.rbegin(), prices.rend()));
    EXPECT_THAT(whole, UnorderedElementsAreArray(all));
    EXPECT_EQ(read_all_pages(query, 7), whole);
    const auto rare = query.where(field<&product::sku>.in({"1000", "1031", "1059"}));
    EXPECT_EQ(read_all_pages(rare, 2, 1), rare.to_vector());
  }
}

TEST_P(records, scans_are_typed_parallel_and_resumable) {
  const std::vector<product> all = make_catalogue(40);
  shop.put_many(all);
  shop.put(order{"1", 1});
  shop.put(order_item{"1", 1});
  shop.put(account{"1"});
  const auto products = shop.scan<product>().consistent();
  EXPECT_THAT(products.parallel(4).to_vector(), UnorderedElementsAreArray(all));
  EXPECT_THAT(read_all_pages(products.parallel(3), 9), UnorderedElementsAreArray(all));
  EXPECT_EQ(products.segment(0, 2).count() + products.segment(1, 2).to_vector().size(), 40);
  EXPECT_EQ(products.where(field<&product::price> < 0).count(), 20);
  using row = std::variant<order, account>;
  EXPECT_THAT((shop.scan<order, account>().consistent().to_vector()),
              UnorderedElementsAre(row{order{"1", 1}}, row{account{"1"}}));
  EXPECT_FAILS(products.segment(2, 2).count(), invalid_argument, "segments");
}

TEST_P(records, an_iterator_outlives_its_table_and_database) {
  for (const int number : {1, 2}) shop.put(order{"1", number});
  auto iterator = open(url).table<order>(shop.name()).query<order>("1").consistent().begin();
  EXPECT_EQ((++iterator)->number, 2);
}

}  // namespace
}  // namespace trestle::testing
