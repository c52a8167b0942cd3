#include "contract/records/fixture.hpp"

// Creating and changing tables, and migrating their records.
namespace trestle::testing {
namespace {

using ::testing::HasSubstr;

struct book {
  int id = 0;
  std::string author = {};
  int year = 0;
};
constexpr auto describe(tag<book> /*type*/) {
  return schema{field<&book::id>("id"), field<&book::author>("author"), field<&book::year>("year"),
                primary("book", partition<&book::id>)};
}

struct indexed_book : book {};
constexpr auto describe(tag<indexed_book> /*type*/) {
  return schema{field<&book::id>("id"),
                field<&book::author>("author"),
                field<&book::year>("year"),
                primary("book", partition<&book::id>),
                gsi<1>("bookByAuthor", partition<&book::author>, range<&book::year>),
                gsi<7>("bookByYear", partition<&book::year>)};
}

struct unique_book : book {};
constexpr auto describe(tag<unique_book> /*type*/) {
  return schema{field<&book::id>("id"), field<&book::author>("author"), field<&book::year>("year"),
                primary("book", partition<&book::id>), unique<&book::author, &book::year>};
}

std::vector<book> make_books(int count) {
  std::vector<book> books;
  books.reserve(static_cast<std::size_t>(count));
  for (int id = 0; id < count; ++id) books.push_back({id, "Undset", 1900 + id});
  return books;
}

TEST_P(records, a_missing_table_is_reported) {
  EXPECT_FAILS(make_other_table<book>().put(book{}), no_such_table, "create_if_missing");
  EXPECT_FAILS(open_as<indexed_book>().query<indexed_book>(gsi<7>, 1).count(), no_such_table,
               "create_if_missing");
  EXPECT_FAILS(db.table<book>("a\"b"), invalid_argument, "table name");
}

TEST_P(records, racing_handles_create_one_table_and_add_its_indexes) {
  const auto books = make_other_table<book>();
  run_on_threads(3,
                 [&](int /*thread*/) { open(url).table<book>(books.name()).create_if_missing(); });
  books.put(book{1});
  run_on_threads(
      3, [&](int /*thread*/) { open(url).table<indexed_book>(books.name()).create_if_missing(); });
  const auto indexed = db.table<indexed_book>(books.name());
  indexed.put(indexed_book{{2, "Ibsen", 1879}});
  EXPECT_EQ(indexed.query<indexed_book>(gsi<1>, "Ibsen").count(), 1);
  EXPECT_EQ(indexed.query<indexed_book>(gsi<7>, 1879).count(), 1);
  EXPECT_TRUE(books.get(key<book>{1}, consistent));
}

TEST_P(records, nothing_is_dropped_unless_it_is_named) {
  shop.put(account{"1", "a@x", "k"});
  open_as<book>().create_if_missing();
  EXPECT_EQ(shop.query<account>(by_email, "a@x").count(), 1);
  open_as<book>().drop_index(by_email);
  open_as<book>().drop_index(by_email);
  EXPECT_FAILS(shop.query<account>(by_email, "a@x").count(), no_such_table);
  EXPECT_EQ(shop.query<account>(by_api_key, "k").count(), 1);
  EXPECT_THAT(db.request("DescribeTimeToLive", R"({"TableName":")" + shop.name() + "\"}"),
              HasSubstr("ttlInEpochSec"));
}

TEST_P(records, a_table_that_cannot_be_completed_is_refused) {
  const auto books = make_other_table<book>();
  books.create_if_missing();
  EXPECT_FAILS(db.table<order>(books.name()).create_if_missing(), unsupported, "local index");

  const auto incompatible = make_other_table<book>();
  (void)db.request("CreateTable",
                   R"({"TableName":")" + incompatible.name() + R"(","BillingMode":"PAY_PER_REQUEST",
    "AttributeDefinitions":[{"AttributeName":"id","AttributeType":"N"}],
    "KeySchema":[{"AttributeName":"id","KeyType":"HASH"}]})");
  EXPECT_FAILS(incompatible.create_if_missing(), unsupported, "id (N), not pk (S), sk (S)");
}

TEST_P(records, an_update_to_half_a_key_brings_an_older_record_into_the_index) {
  open_as<book>().put(book{1, "Undset", 1920});
  const auto books = open_as<indexed_book>();
  books.update(key<indexed_book>{1}, field<&book::author>.set("Hamsun"));
  EXPECT_EQ(books.query<indexed_book>(gsi<1>, "Hamsun", 1920).count(), 1);
}

TEST_P(records, reindex_is_resumable_and_writes_only_outdated_records) {
  open_as<book>().put_many(make_books(30));
  const auto books = open_as<indexed_book>();
  books.put(indexed_book{{0, "Undset", 1900}});
  books.put(indexed_book{{1, "Other", 1901}});
  open_as<book>().update(key<book>{1},
                         field<&book::author>.set("Undset"));  // Leaves an outdated key.

  const std::stop_source stop;
  const migration_progress part = books.reindex<indexed_book>(
      {.records_per_second = 40,
       .on_progress = [&](const auto& /*progress*/) { stop.request_stop(); },
       .stop = stop.get_token()});
  ASSERT_TRUE(part.cursor);
  EXPECT_EQ(part.examined, 10);
  const migration_progress rest = books.reindex<indexed_book>({.resume = part.cursor});
  EXPECT_FALSE(rest.cursor);
  EXPECT_EQ(rest.examined, 20);
  EXPECT_EQ(part.written + rest.written, 29);
  EXPECT_EQ(books.query<indexed_book>(gsi<1>, "Undset").count(), 30);
  EXPECT_EQ(books.reindex<indexed_book>().written, 0);
}

TEST_P(records, reindex_removes_keys_and_a_ttl_that_are_no_longer_declared) {
  open_as<book>().put(book{1});
  const std::string plain = format_stored_item("a1#", "book#");
  put_item(
      R"({"pk":{"S":"a1#"},"sk":{"S":"book#"},"id":{"N":"1"},"author":{"S":""},"year":{"N":"0"},
               "gsipk2":{"S":"x"},"gsisk2":{"S":"y"},"ttlInEpochSec":{"N":"4000000000"}})");
  EXPECT_EQ(open_as<book>().reindex<book>().written, 1);
  EXPECT_EQ(format_stored_item("a1#", "book#"), plain);
}

TEST_P(records, reindex_never_undoes_a_write_made_after_its_scan) {
  open_as<book>().put_many(make_books(2));
  const auto write_after_scan = [&](const event& request) {
    if (request.operation != "Scan") return;
    open_as<book>().update(key<book>{0}, field<&book::year>.set(2000));
    open_as<book>().erase(key<book>{1});
  };
  open(url, {.observer = write_after_scan})
      .table<indexed_book>(shop.name())
      .reindex<indexed_book>();
  EXPECT_EQ(open_as<indexed_book>().query<indexed_book>(gsi<1>, "Undset", 2000).count(), 1);
  EXPECT_EQ(count_items(), 1);
}

TEST_P(records, reindex_claims_unique_values_and_counts_conflicts) {
  open_as<book>().put_many(std::vector<book>{{1, "a", 1}, {2, "a", 1}, {3, "a", 2}});
  const auto books = open_as<unique_book>();
  EXPECT_EQ(books.reindex<unique_book>().not_unique, 1);
  EXPECT_FALSE(books.insert(unique_book{{4, "a", 2}}));
  transaction both;
  books.erase(both, key<unique_book>{1});
  books.erase(both, key<unique_book>{2});
  EXPECT_TRUE(db.commit(both));
  EXPECT_EQ(count_items(), 2);
  EXPECT_TRUE(books.insert(unique_book{{4, "a", 1}}));
}

TEST_P(records, the_java_layout_confines_types_and_maintains_index_keys) {
  const auto java = make_other_table<account, order, order_item>(layout::java);
  java.create_if_missing();
  java.put(account{.id = "1", .email = "", .home = {"Oslo"}});
  java.put(order_item{"1", 1});
  for (const int number : {1, 10, 2}) java.put(order{"1", number, number == 2 ? "open!" : "open"});
  EXPECT_EQ(java.get(key<account>{"1"}, consistent)->home.city, "Oslo");
  EXPECT_EQ(java.query<account>("1").where(field<&account::email> == "").count(), 1);
  EXPECT_THAT(column(java.query<order>("1", 1), &order::number), ElementsAre(1));
  EXPECT_THAT(column(java.query<order>("1").any_order(), &order::number), ElementsAre(1, 10, 2));
  EXPECT_EQ(java.query<order>(by_state, "1", "open").count(), 2);
  EXPECT_EQ(java.query<order>(by_state, "1").starts_with("open!").count(), 1);
  EXPECT_EQ(java.scan<order>().count(), 3);

  java.update(key<account>{"1"}, field<&account::credits>.increment(5),
              field<&account::email>.set("a:b"));
  EXPECT_EQ(java.query<account>(by_city, address{"Oslo"}, 5).count(), 1);
  EXPECT_EQ(java.query<account>(by_email, "a:b").count(), 1);
}

TEST_P(records, the_java_layout_refuses_unsupported_queries_and_updates) {
  const auto java = make_other_table<account, order>(layout::java);
  const auto orders = java.query<order>("1");
  EXPECT_FAILS(orders.to_vector(), unsupported, "number", "any_order");
  EXPECT_FAILS(orders.any_order().from(2).count(), unsupported, "number", "where");
  EXPECT_FAILS(orders.where(field<&order::placed> > timestamp{}).count(), unsupported, "placed",
               "times");
  EXPECT_FAILS(java.update(key<account>{"1"}, field<&account::home, &address::city>.set("")),
               unsupported, "home");
}

TEST_P(records, a_java_table_is_copied_into_the_native_layout) {
  const auto java =
      make_other_table<account, order, order_item, product, user, session>(layout::java);
  java.create_if_missing();
  for (const int number : {1, 10, 2}) java.put(order{"1", number});
  ASSERT_TRUE(java.insert(user{"u", "u@x"}));
  const auto original = java.update(key<user>{"u"}, field<&user::points>.set(1));

  const std::stop_source stop;
  stop.request_stop();
  const migration_progress part =
      java.copy_to(shop, {.records_per_second = 8, .stop = stop.get_token()});
  ASSERT_TRUE(part.cursor);
  EXPECT_EQ(part.written + java.copy_to(shop, {.resume = part.cursor}).written, 4);
  EXPECT_THAT(column(shop.query<order>("1").consistent(), &order::number), ElementsAre(1, 2, 10));
  EXPECT_EQ(shop.get(key<user>{"u"}, consistent), original);
  EXPECT_FALSE(shop.insert(user{"v", "u@x"}));
}

}  // namespace
}  // namespace trestle::testing
