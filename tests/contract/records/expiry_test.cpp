// Invalid expiry times, and clients with wrong clocks. The linker sends every reading of the system
// clock to `get_skewed_time`.
#include <atomic>
#include <limits>

#include "contract/records/fixture.hpp"
#include "trestle/raw.hpp"

namespace trestle::testing {
namespace {

std::atomic<std::chrono::hours> clock_skew;

}  // namespace

std::chrono::system_clock::time_point get_true_time() asm(
    "__real__ZNSt6chrono3_V212system_clock3nowEv");
std::chrono::system_clock::time_point get_skewed_time() asm(
    "__wrap__ZNSt6chrono3_V212system_clock3nowEv");
std::chrono::system_clock::time_point get_skewed_time() {
  return get_true_time() + clock_skew.load();
}

namespace {

using namespace std::chrono_literals;

/// While it exists, this process's clock is wrong by `skew`, and the database's is correct.
class skewed_client {
 public:
  skewed_client(backend kind, std::string url, std::chrono::hours skew) : url_{std::move(url)} {
    if (kind == backend::sqlite) settings_.clock.emplace(get_true_time());
    clock_skew = skew;
  }
  skewed_client(const skewed_client&) = delete;
  skewed_client& operator=(const skewed_client&) = delete;
  ~skewed_client() { clock_skew = 0h; }

  /// Each has made no request, so it has not yet learned the database's time.
  [[nodiscard]] database open_database() const { return open(url_, settings_); }

 private:
  std::string url_;
  options settings_;
};

template <class Expiry>
struct ticket {
  std::string id;
  Expiry ends = {};
  int uses = 0;
};
template <class Expiry>
constexpr auto describe(tag<ticket<Expiry>> /*type*/) {
  using record = ticket<Expiry>;
  return schema{field<&record::id>("id"), field<&record::ends>("ends"),
                field<&record::uses>("uses"), primary("ticket", partition<&record::id>),
                expires<&record::ends>};
}

struct cache_entry {
  std::string id;
  std::int64_t ttl = 0;
};
constexpr auto describe(tag<cache_entry> /*type*/) {
  return schema{field<&cache_entry::id>("id"), field<&cache_entry::ttl>("ttlInEpochSec"),
                primary("cacheEntry", partition<&cache_entry::id>)};
}

constexpr std::int64_t valid_seconds = 4'000'000'000;
constexpr std::int64_t time_in_milliseconds = 1'799'212'069'000;

TEST_P(records, unset_or_millisecond_expiry_is_refused_by_every_write) {
  using record = ticket<std::int64_t>;
  constexpr auto ends = field<&record::ends>;
  for (const layout format : {layout::native, layout::java}) {
    const auto tickets = make_other_table<record>(format);
    tickets.create_if_missing();
    tickets.put(record{"old", valid_seconds});
    const key<record> id{"old"};
    for (const std::int64_t value : {std::int64_t{0}, time_in_milliseconds}) {
      const auto expect_refused = [&](const auto& write) {
        EXPECT_FAILS(write(), invalid_argument, "ticket: field ends",
                     value == 0 ? "unset" : "1799212069000");
      };
      const record invalid{"new", value};
      expect_refused([&] { return tickets.insert(invalid); });
      expect_refused([&] { tickets.put(invalid); });
      expect_refused([&] { tickets.put_many(std::vector{invalid}); });
      expect_refused([&] { tickets.upsert(invalid); });
      expect_refused([&] { tickets.upsert(invalid, keep(ends)); });
      expect_refused([&] { tickets.upsert(record{"old", value}); });
      expect_refused([&] { tickets.update(id, ends.set(value)); });
      expect_refused([&] { tickets.update(id, ends.increment(value - valid_seconds)); });
      expect_refused(
          [&] { tickets.update(id, raw_change<record>("SET ends = :v", {}, {{":v", value}})); });
      expect_refused([&] { return tickets.modify(id, [&](record& old) { old.ends = value; }); });
      transaction tx;
      tickets.put(tx, invalid);
      expect_refused([&] { return db.commit(tx); });
    }
    EXPECT_THAT(column(tickets.scan<record>().consistent(), &record::ends),
                ElementsAre(valid_seconds));
    EXPECT_TRUE(tickets.upsert(record{"old"}, keep(ends)));
    EXPECT_TRUE(tickets.update(id, ends.set(std::numeric_limits<std::int64_t>::max())));
  }
}

TEST_P(records, expiry_is_checked_for_every_field_type) {
  EXPECT_FAILS(open_as<ticket<timestamp>>().put(ticket<timestamp>{"a"}), invalid_argument, "ends",
               "unset");
  using optional_ticket = ticket<std::optional<std::int64_t>>;
  EXPECT_TRUE(open_as<optional_ticket>().insert(optional_ticket{"a"}));
  EXPECT_FAILS(open_as<optional_ticket>().update(
                   key<optional_ticket>{"a"},
                   field<&optional_ticket::ends>.set_if_absent(time_in_milliseconds)),
               invalid_argument, "ends", "milliseconds");

  const auto entries = open_as<cache_entry>();
  EXPECT_FAILS(entries.put(cache_entry{"a"}), invalid_argument, "ttlInEpochSec", "unset");
  entries.put(cache_entry{"a", valid_seconds});
  EXPECT_FAILS(entries.update(key<cache_entry>{"a"},
                              field<&cache_entry::ttl>.increment(time_in_milliseconds)),
               invalid_argument, "ttlInEpochSec", "milliseconds");
}

TEST_P(records, stored_millisecond_expiry_can_still_be_read_updated_and_copied) {
  using record = ticket<std::int64_t>;
  put_item(R"({"pk":{"S":"a#"},"sk":{"S":"ticket#"},"id":{"S":"a"},"uses":{"N":"0"},)"
           R"("ends":{"N":"1799212069000"}})");
  const auto tickets = open_as<record>();
  EXPECT_TRUE(tickets.modify(key<record>{"a"}, [](record& stored) { ++stored.uses; }));
  EXPECT_EQ(tickets.reindex<record>().written, 1);
  const auto copy = make_other_table<record>();
  copy.create_if_missing();
  tickets.copy_to(copy);
  EXPECT_EQ(copy.get(key<record>{"a"}, consistent)->ends, time_in_milliseconds);
}

TEST_P(records, client_with_a_fast_clock_treats_no_live_record_or_token_as_expired) {
  const session original{"s", 1, get_true_time() + 1h, "token", 7};
  ASSERT_TRUE(shop.insert(original));
  const auto commit_payment = [&](const database& target) {
    transaction tx{"payment"};
    target.table<product>(shop.name()).put(tx, product{"tea"});
    return target.commit(tx);
  };
  ASSERT_TRUE(commit_payment(db));
  {
    const skewed_client client{GetParam(), url, 48h};
    const auto open_sessions = [&] { return client.open_database().table<session>(shop.name()); };
    EXPECT_EQ(open_sessions().get(key{original}, consistent), original);
    EXPECT_EQ(open_sessions().query<session>("s").consistent().count(), 1);
    EXPECT_EQ(open_sessions().insert(session{"s", 1}, returning::nothing).reason,
              refusal::already_exists);
    EXPECT_EQ(open_sessions().insert(session{"s", 2, {}, "token"}, returning::nothing).reason,
              refusal::not_unique);
    EXPECT_FALSE(open_sessions().erase_if(key{original}, field<&session::hits>.absent()));
    EXPECT_TRUE(commit_payment(client.open_database()).replayed);
  }
  EXPECT_EQ(shop.get(key{original}, consistent), original);
}

TEST_P(records, client_with_a_slow_clock_revives_no_expired_record) {
  const session expired{"s", 1, get_true_time() - 1h};
  ASSERT_TRUE(shop.insert(expired));
  const skewed_client client{GetParam(), url, -48h};
  const auto open_sessions = [&] { return client.open_database().table<session>(shop.name()); };
  EXPECT_FALSE(open_sessions().update(key{expired}, field<&session::hits>.increment(1)));
  EXPECT_FALSE(open_sessions().get(key{expired}, consistent));
}

TEST(manual_clock, decides_when_records_unique_values_and_tokens_expire) {
  const manual_clock clock;
  const database db = open("sqlite::memory:", {.clock = clock});
  const auto sessions = db.table<session>("sessions");
  sessions.create_if_missing();
  transaction tx{"login"};
  sessions.insert(tx, session{"s", 1, clock.get_time() + 1h, "token"});
  ASSERT_TRUE(db.commit(tx));
  clock.advance(1h - 1ns);
  EXPECT_TRUE(sessions.get(key<session>{"s", 1}));
  EXPECT_FALSE(sessions.insert(session{"s", 2, {}, "token"}));
  clock.advance(1ns);
  EXPECT_FALSE(sessions.get(key<session>{"s", 1}));
  EXPECT_TRUE(sessions.insert(session{"s", 2, {}, "token"}));
  EXPECT_TRUE(db.commit(tx).replayed);
  clock.advance(24h);
  EXPECT_THAT(db.commit(tx).reasons, ElementsAre(refusal::not_unique));
}

}  // namespace
}  // namespace trestle::testing
