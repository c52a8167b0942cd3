#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <set>
#include <thread>
#include <trestle/trestle.hpp>

// The code that the docs quote.
namespace manual {

using namespace std::chrono_literals;
using trestle::field, trestle::key, trestle::returning;

struct address {
  std::string city;
  std::string postcode;
};
struct order {
  std::string account_id;
  std::int64_t number = 0;
  std::string state;
  trestle::timestamp placed;
  trestle::decimal total;
  std::vector<address> stops;
};

inline constexpr auto by_state = trestle::lsi<1>;  // Index slots, under your own names.
inline constexpr auto large_orders = trestle::gsi<1>;

constexpr auto describe(trestle::tag<address> /*type*/) {
  return trestle::schema{field<&address::city>("city"), field<&address::postcode>("zip")};
}

constexpr auto describe(trestle::tag<order> /*type*/) {
  using namespace trestle;
  return schema{
      field<&order::account_id>("accountId"),
      field<&order::number>("number"),
      field<&order::state>("state"),
      field<&order::placed>("placed"),
      field<&order::total>("total"),
      field<&order::stops>("stops").or_default(),
      primary("order", partition<&order::account_id>, range<&order::number>),
      by_state("orderByState", range<&order::state, &order::placed>),
      large_orders("largeOrder", shard<8, &order::account_id>, range<&order::placed>,
                   only_if<&order::total>([](const decimal& total) { return total >= 1000; }))};
}

enum class plan : std::uint8_t { free, paid };

constexpr auto describe(trestle::tag<plan> /*type*/) {
  return trestle::enumeration<plan>({{plan::free, "free"}, {plan::paid, "paid"}});
}

struct cents {
  std::int64_t amount = 0;
};
template <class T>
struct history {
  std::deque<T> entries;
};

}  // namespace manual

using manual::cents, manual::history;

template <>
struct trestle::converter<cents> {
  static std::int64_t store(cents value) { return value.amount; }
  static cents load(std::int64_t amount) { return {amount}; }
};

template <class T>
struct trestle::converter<history<T>> {
  static std::deque<T> store(const history<T>& all) { return all.entries; }
  static history<T> load(std::deque<T> entries) { return {std::move(entries)}; }
};

namespace manual {

struct account {
  std::string id;
  std::string email = {};
  std::int64_t credits = 0;
  plan tier = plan::free;
  address home = {};
  std::map<std::string, std::int64_t> quotas = {};
  std::set<std::string> tags = {};
  history<cents> payments = {};
  std::optional<trestle::timestamp> trial_ends = {};
  std::int64_t revision = 0;
  trestle::timestamp created = {};
  trestle::timestamp changed = {};
};

constexpr auto describe(trestle::tag<account> /*type*/) {
  using namespace trestle;
  return schema{field<&account::id>("id"),
                field<&account::email>("email"),
                field<&account::credits>("credits"),
                field<&account::tier>("tier"),
                field<&account::home>("home"),
                field<&account::quotas>("quotas"),
                field<&account::tags>("tags"),
                field<&account::payments>("payments"),
                field<&account::trial_ends>("trialEnds"),
                field<&account::revision>("revision"),
                field<&account::created>("created"),
                field<&account::changed>("changed"),
                primary("account", partition<&account::id>),
                unique<&account::email>,
                version<&account::revision>,
                expires<&account::trial_ends>,
                created_at<&account::created>,
                updated_at<&account::changed>};
}

class records_manual : public ::testing::Test {
 protected:
  records_manual() {
    shop.create_if_missing();
    EXPECT_TRUE(shop.insert(
        account{.id = "8426", .email = "ada@example.com", .credits = 20, .home = {"Oslo", ""}}));
  }

  trestle::database db = trestle::open("sqlite::memory:");
  trestle::table<account, order> shop = db.table<account, order>("shop");
  order first{"8426", 17, "open", trestle::timestamp{1h}, 1200, {}};
  static constexpr auto credits = field<&account::credits>;
};

TEST_F(records_manual, writes) {
  auto shop = db.table<account, order>("shop");
  shop.create_if_missing();

  shop.put(first);
  const std::optional<order> found = shop.get(key<order>{"8426", 17}, trestle::consistent);
  const auto erased = shop.erase(key{first}, returning::previous);
  EXPECT_EQ(found->total, erased.record->total);

  constexpr auto credits = field<&account::credits>;
  const std::optional<account> charged = shop.update_if(
      key<account>{"8426"}, credits >= 5 && field<&account::home, &address::city> == "Oslo",
      credits.increment(-5), field<&account::quotas>["seats"].set(10),
      field<&account::tags>.add("paying"));
  EXPECT_EQ(charged->credits, 15);

  const account signup{.id = "8426", .email = "ada@example.org"};
  const auto merged =
      shop.upsert(signup, trestle::keep(field<&account::tags>), credits.increment(100));

  const auto doubled = shop.modify(key<account>{"8426"}, [](account& held) { held.credits *= 2; });
  EXPECT_EQ(merged->credits, 115);
  EXPECT_EQ(doubled.record->credits, 230);
  EXPECT_EQ(doubled.record->tags.size(), 1);

  const auto raised = shop.update_if(
      key<account>{"8426"},
      trestle::raw_condition<account>("size(#t) < :most", {{"#t", "tags"}}, {{":most", 3}}),
      trestle::raw_change<account>("SET quotas.spare = credits"));
  EXPECT_EQ(raised->quotas.at("spare"), 230);
}

TEST_F(records_manual, queries) {
  shop.put(first);
  int shown = 0;
  const auto show = [&](const auto& /*row*/) { ++shown; };
  const trestle::timestamp monday{};

  for (const order& each : shop.query<order>("8426").descending()) show(each);
  for (const order& each : shop.query<order>(by_state, "8426", "open").from(monday)) show(each);
  for (const order& each : shop.query<order>(large_orders).in_key_order()) show(each);

  // A parent and its children, in one request.
  for (const std::variant<account, order>& row : shop.query<account, order>("8426")) show(row);

  // Only some fields.
  const auto totals = shop.query<order>("8426").select(field<&order::total>);
  for (const auto& [total] : totals.where(field<&order::state> != "void")) show(total);
  EXPECT_EQ(shown, 6);

  const auto newest = shop.query<order>("8426").descending();
  std::optional<std::string> cursor;
  do {
    const trestle::page<order> one = newest.page(20, cursor);
    for (const order& each : one.items) show(each);
    cursor = one.next;
  } while (cursor);

  for (const order& each : shop.scan<order>().parallel(8)) show(each);
  EXPECT_EQ(shown, 8);
}

TEST_F(records_manual, transactions_and_batches) {
  trestle::transaction tx{"checkout-17"};  // The token is optional.
  shop.insert(tx, first);
  shop.update_if(tx, key<account>{"8426"}, credits >= 1, credits.increment(-1));
  db.queue<std::string>("receipts").push(tx, "ada@example.com");
  const trestle::commit_result result = db.commit(tx);
  EXPECT_TRUE(result);

  const auto [buyer, bought] = read_together(shop.at(key<account>{"8426"}), shop.at(key{first}));
  EXPECT_EQ(buyer->credits + bought->number, 36);

  const std::vector<order> orders{first};
  const std::vector<key<order>> keys{{"8426", 17}, {"8426", 18}};
  shop.put_many(orders);
  const std::vector<std::optional<order>> found = shop.get_many(keys);
  shop.erase_many(keys);
  EXPECT_TRUE(found[0] && !found[1]);
}

TEST_F(records_manual, tables) {
  shop.put(first);
  std::optional<std::string> saved = "unset";
  const auto load_cursor = [] { return std::optional<std::string>{}; };
  const auto save_cursor = [&](const std::optional<std::string>& cursor) { saved = cursor; };

  shop.create_if_missing();  // Adds the index.
  shop.reindex<order>({.resume = load_cursor(),
                       .records_per_second = 500,
                       .on_progress = [&](const auto& so_far) { save_cursor(so_far.cursor); }});
  EXPECT_FALSE(saved);

  const auto shared = db.table<account, order>("project", trestle::layout::java);
  shared.create_if_missing();
  shared.put(first);

  const auto fresh = db.table<account, order>("project2");
  fresh.create_if_missing();
  shared.copy_to(fresh, {.resume = load_cursor(),
                         .on_progress = [&](const auto& so_far) { save_cursor(so_far.cursor); }});
  EXPECT_TRUE(fresh.get(key{first}));
}

TEST_F(records_manual, conditions) {
  const key id{first};
  auto restocked = db.condition("restocked");
  const std::jthread waiter{[&] {
    // One process:
    const bool found = restocked.wait_for(30s, [&] { return shop.get(id).has_value(); });
    EXPECT_TRUE(found);
  }};
  // Another:
  shop.put(first);
  restocked.notify_all();
}

TEST_F(records_manual, shards) {
  auto receipts = db.queue<std::string>("receipts", {.shards = 16});  // Up to 256.
  receipts.push("ada@example.com");
  EXPECT_EQ(receipts.size(), 1);
}

TEST(manual, observer) {
  const char* url = "sqlite::memory:";
  std::vector<std::string> operations;
  const auto record_metric = [&](std::string_view name, auto /*latency*/, double /*units*/) {
    operations.emplace_back(name);
  };
  const auto db =
      trestle::open(url, {.observer = [&](const trestle::event& done) {
                      record_metric(done.operation, done.latency, done.consumed_capacity);
                    }});
  db.table<order>("shop").drop();
  EXPECT_EQ(operations, std::vector<std::string>{"DeleteTable"});
}

}  // namespace manual
