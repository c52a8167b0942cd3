#include "contract/records/fixture.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

constexpr auto points = field<&user::points>;
constexpr auto user_email = field<&user::email>;
constexpr auto hits = field<&session::hits>;
constexpr auto ends = field<&session::ends>;

timestamp get_local_time() { return std::chrono::system_clock::now(); }

TEST_P(records, every_write_increments_the_version_and_a_stale_one_is_refused) {
  const key<user> id{"u"};
  EXPECT_EQ(shop.put(user{.id = "u", .revision = 4}).reason, refusal::missing);
  EXPECT_EQ(shop.put(user{"u"}).version, 1);
  const user first = *shop.get(id, consistent);
  EXPECT_EQ(shop.put(user{"u"}).reason, refusal::stale_version);
  EXPECT_EQ(shop.put(first).version, 2);
  EXPECT_EQ(shop.update(id, returning::nothing, points.increment(1)).version, 3);
  EXPECT_EQ(shop.update(id.at_version(3), returning::previous, points.increment(1)).version, 4);
  EXPECT_EQ(shop.upsert(user{"u"})->revision, 5);
  EXPECT_EQ(shop.modify(id, [](user& record) { record.points = 9; }).version, 6);

  EXPECT_EQ(shop.put(first).reason, refusal::stale_version);
  EXPECT_EQ(shop.update(key{first}, returning::nothing, points.set(0)).reason,
            refusal::stale_version);
  EXPECT_EQ(shop.upsert(first, returning::nothing).reason, refusal::stale_version);
  EXPECT_EQ(shop.modify(key{first}, [](user& /*record*/) {}).reason, refusal::stale_version);
  EXPECT_EQ(shop.erase(key{first}).reason, refusal::stale_version);
  EXPECT_EQ(shop.get(id, consistent)->points, 9);
  EXPECT_TRUE(shop.erase(id.at_version(6)));
}

TEST_P(records, versioned_modify_loses_no_concurrent_change) {
  ASSERT_TRUE(shop.insert(user{"u"}));
  run_on_threads(4, [&](int /*thread*/) {
    for (int round = 0; round < 5; ++round) {
      ASSERT_TRUE(shop.modify(key<user>{"u"}, [](user& record) { ++record.points; }));
    }
  });
  const auto done = shop.get(key<user>{"u"}, consistent);
  EXPECT_EQ(done->points, 20);
  EXPECT_EQ(done->revision, 21);
}

TEST_P(records, modify_notices_a_record_that_was_replaced_at_the_same_version) {
  const key<user> id{"u"};
  ASSERT_TRUE(shop.insert(user{.id = "u", .points = 10}));
  const auto result = shop.modify(id, [&](user& record) {
    if (record.points++ == 10) {
      EXPECT_TRUE(shop.erase(id) && shop.insert(user{.id = "u", .points = 500}));
    }
  });
  EXPECT_EQ(result.record->points, 501);
}

TEST_P(records, a_claim_whose_holder_was_overwritten_by_a_raw_request_is_taken_over) {
  ASSERT_TRUE(shop.insert(user{"ann", "a@x"}));
  put_item(
      R"({"pk":{"S":"ann#"},"sk":{"S":"user#"},"id":{"S":"ann"},"email":{"N":"1"},"points":{"N":"0"}})");
  EXPECT_TRUE(shop.insert(user{"bob", "a@x"}));
  EXPECT_TRUE(
      shop.update(key<user>{"ann"}, user_email.set("b@x")));  // Its old value is unreadable.
  EXPECT_FALSE(shop.insert(user{"cy", "a@x"}));
}

TEST_P(records, the_creation_time_survives_and_the_update_time_moves_with_its_index) {
  const timestamp start = get_local_time();
  const user made = *shop.insert(user{"a"}, returning::current).record;
  EXPECT_GE(made.created, start);
  EXPECT_EQ(made.changed, made.created);
  ASSERT_TRUE(shop.insert(user{.id = "b", .created = timestamp{1s}}));
  EXPECT_EQ(shop.get(key<user>{"b"}, consistent)->created, timestamp{1s});

  for (const user& later : {*shop.put(user{.id = "a", .revision = 1}, returning::current).record,
                            *shop.upsert(user{"a"}), *shop.update(key<user>{"a"}, points.set(1))}) {
    EXPECT_EQ(later.created, made.created);
    EXPECT_GT(later.changed, made.changed);
  }
  EXPECT_THAT(column(shop.query<user>(by_change), &user::id), ElementsAre("b", "a"));
}

TEST_P(records, a_unique_value_has_one_holder_through_every_kind_of_write) {
  const key<user> ann{"ann"};
  const key<user> bob{"bob"};
  ASSERT_TRUE(shop.insert(user{"ann", "a@x"}));
  ASSERT_TRUE(shop.insert(user{"bob"}));
  ASSERT_TRUE(shop.insert(user{"cy"}));
  EXPECT_EQ(shop.insert(user{"dee", "a@x"}, returning::nothing).reason, refusal::not_unique);
  EXPECT_EQ(shop.insert(user{"ann", "a@x"}, returning::nothing).reason, refusal::already_exists);
  EXPECT_EQ(shop.put(user{.id = "bob", .email = "a@x", .revision = 1}).reason, refusal::not_unique);
  EXPECT_EQ(shop.update(bob, returning::nothing, user_email.set("a@x")).reason,
            refusal::not_unique);
  EXPECT_EQ(shop.upsert(user{"bob", "a@x"}, returning::nothing).reason, refusal::not_unique);
  EXPECT_EQ(shop.modify(bob, [](user& record) { record.email = "a@x"; }).reason,
            refusal::not_unique);
  EXPECT_EQ(shop.get(bob, consistent)->revision, 1);

  const auto moved = shop.update(ann, user_email.set("b@x"), points.increment(2));
  EXPECT_EQ(moved, shop.get(ann, consistent));
  EXPECT_TRUE(shop.update(bob, user_email.set("a@x")));
  EXPECT_EQ(shop.erase(ann, returning::previous).record, moved);
  EXPECT_TRUE(shop.update(bob, user_email.set("b@x")));
  EXPECT_TRUE(shop.update(bob, user_email.unset()));
  EXPECT_EQ(count_items(), 3);  // Two records, and the version marker of the erased one.
}

TEST_P(records, one_of_several_racing_claims_wins) {
  std::atomic<int> winners = 0;
  run_on_threads(
      6, [&](int thread) { winners += int{shop.insert(user{std::to_string(thread), "same"})}; });
  EXPECT_EQ(winners, 1);
  EXPECT_EQ(count_items(), 2);
}

TEST_P(records, an_expired_record_is_absent_to_every_call) {
  const key<session> id{"s", 1};
  const auto expire = [&] {
    ASSERT_TRUE(
        shop.put(session{.owner = "s", .number = 1, .ends = get_local_time() - 1ms, .hits = 50}));
  };
  expire();
  ASSERT_TRUE(shop.insert(session{"s", 2, get_local_time() + 1h}));
  ASSERT_TRUE(shop.insert(session{"s", 3}));
  EXPECT_FALSE(shop.get(id, consistent));
  EXPECT_FALSE(shop.get(id, consistent, hits));
  EXPECT_FALSE(shop.get_many(std::vector{id}, consistent).front());
  EXPECT_FALSE(std::get<0>(read_together(shop.at(id))));
  EXPECT_THAT(column(shop.query<session>("s").consistent(), &session::number), ElementsAre(2, 3));
  EXPECT_EQ(shop.query<session>("s").consistent().count(), 2);
  EXPECT_EQ(shop.scan<session>().consistent().select(hits).to_vector().size(), 2);
  EXPECT_FALSE(shop.update(id, hits.increment(1)));
  EXPECT_FALSE(shop.update(id, ends.set(get_local_time() + 1h)));
  EXPECT_FALSE(shop.put_if(session{"s", 1}, hits == 50));
  EXPECT_FALSE(shop.erase(id, returning::previous).record);
  expire();
  EXPECT_EQ(shop.upsert(session{"s", 1}, hits.increment(1))->hits, 1);
  expire();
  EXPECT_TRUE(shop.insert(session{"s", 1}));
}

TEST_P(records, the_ttl_attribute_follows_the_expiry_field) {
  using ::testing::HasSubstr;
  const key<session> id{"s", 1};
  ASSERT_TRUE(shop.insert(session{"s", 1, timestamp{4'000'000'000s + 1ns}}));
  EXPECT_THAT(format_stored_item("s#", "session#a1#"),
              HasSubstr(R"(ttlInEpochSec={"N":"4000000001"})"));
  ASSERT_TRUE(shop.update(id, ends.set(timestamp{5'000'000'000s})));
  EXPECT_THAT(format_stored_item("s#", "session#a1#"),
              HasSubstr(R"(ttlInEpochSec={"N":"5000000000"})"));
  ASSERT_TRUE(shop.update(id, ends.unset()));
  EXPECT_THAT(format_stored_item("s#", "session#a1#"), ::testing::Not(HasSubstr("ttl")));
}

TEST_P(records, a_unique_value_is_free_once_its_holder_has_expired) {
  ASSERT_TRUE(shop.insert(session{"s", 1, get_local_time() + 1h, "t"}));
  EXPECT_FALSE(shop.insert(session{"s", 2, {}, "t"}));
  ASSERT_TRUE(shop.update(key<session>{"s", 1}, ends.set(get_local_time() - 1ms)));
  EXPECT_TRUE(shop.insert(session{"s", 2, {}, "t"}));
  EXPECT_TRUE(shop.erase(key<session>{"s", 1}));
  EXPECT_FALSE(shop.insert(session{"s", 3, {}, "t"}));
}

}  // namespace
}  // namespace trestle::testing
