// A copy of a deleted record must not match the version of the record that replaces it.
#include <functional>
#include <vector>

#include "contract/records/fixture.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

struct wallet {
  std::string id;
  std::int64_t credits = 0;
  std::int64_t revision = 0;
};
constexpr auto describe(tag<wallet> /*type*/) {
  return schema{field<&wallet::id>("id"), field<&wallet::credits>("credits"),
                field<&wallet::revision>("revision"), primary("wallet", partition<&wallet::id>),
                version<&wallet::revision>};
}

struct voucher {
  std::string id;
  std::optional<timestamp> ends = {};
  std::int64_t revision = 0;
};
constexpr auto describe(tag<voucher> /*type*/) {
  return schema{field<&voucher::id>("id"),
                field<&voucher::ends>("ends"),
                field<&voucher::revision>("revision"),
                primary("voucher", partition<&voucher::id>),
                version<&voucher::revision>,
                expires<&voucher::ends>};
}

using wallet_write = std::function<bool(const wallet&)>;

void expect_stale_copy_is_refused(const table<wallet>& wallets, const std::string& id,
                                  const wallet_write& erase, const wallet_write& create) {
  ASSERT_TRUE(create({id, 10}));
  const wallet stale = wallets.get(key<wallet>{id}, consistent).value();
  EXPECT_EQ(stale.revision, 1);
  ASSERT_TRUE(erase(stale));
  ASSERT_TRUE(create({id, 500}));
  EXPECT_EQ(wallets.put(stale).reason, refusal::stale_version);
  EXPECT_EQ(wallets.erase(key{stale}).reason, refusal::stale_version);
  const wallet current = wallets.get(key<wallet>{id}, consistent).value();
  EXPECT_EQ(current.credits, 500);
  EXPECT_EQ(wallets.put(current).version, current.revision + 1);
}

TEST_P(records, stale_copy_is_refused_after_every_kind_of_erase_and_creation) {
  for (const layout format : {layout::native, layout::java}) {
    const auto wallets = make_other_table<wallet>(format);
    wallets.create_if_missing();
    const auto commit_step = [&](const auto& add_step) {
      transaction tx;
      add_step(tx);
      return static_cast<bool>(db.commit(tx));
    };
    const std::vector<wallet_write> erases{
        [&](const wallet& old) { return static_cast<bool>(wallets.erase(key<wallet>{old.id})); },
        [&](const wallet& old) {
          return wallets.erase(key{old}, returning::previous).record.value().credits == 10;
        },
        [&](const wallet& old) {
          wallets.erase_many(std::vector{key<wallet>{old.id}});
          return true;
        },
        [&](const wallet& old) {
          return commit_step([&](transaction& tx) { wallets.erase(tx, key<wallet>{old.id}); });
        }};
    const std::vector<wallet_write> creations{
        [&](const wallet& record) { return wallets.insert(record); },
        [&](const wallet& record) { return static_cast<bool>(wallets.put(record)); },
        [&](const wallet& record) { return wallets.upsert(record).has_value(); },
        [&](const wallet& record) {
          wallets.put_many(std::vector{record});
          return true;
        },
        [&](const wallet& record) {
          return commit_step([&](transaction& tx) { wallets.insert(tx, record); });
        },
        [&](const wallet& record) {
          return commit_step([&](transaction& tx) { wallets.upsert(tx, record); });
        }};
    for (std::size_t index = 0; index < creations.size(); ++index) {
      SCOPED_TRACE(index);
      expect_stale_copy_is_refused(wallets, std::to_string(index), erases[index % erases.size()],
                                   creations[index]);
    }
  }
}

TEST_P(records, erasing_an_absent_key_leaves_its_first_version_at_one) {
  const auto wallets = open_as<wallet>();
  EXPECT_TRUE(wallets.erase(key<wallet>{"w"}));
  EXPECT_EQ(count_items(), 0);
  EXPECT_EQ(wallets.put(wallet{"w"}).version, 1);
  EXPECT_EQ(count_items(), 1);
}

TEST_P(records, stale_copy_is_refused_after_an_erase_in_a_full_transaction) {
  const auto wallets = open_as<wallet>();
  ASSERT_TRUE(wallets.insert(wallet{"0", 10}));
  const wallet stale = wallets.get(key<wallet>{"0"}, consistent).value();
  transaction inserts;
  transaction erases;
  for (int number = 0; number < 100; ++number) {
    wallets.insert(inserts, wallet{std::to_string(number + 1)});
    wallets.erase(erases, key<wallet>{std::to_string(number)});
  }
  ASSERT_TRUE(db.commit(inserts));
  ASSERT_TRUE(db.commit(erases));
  EXPECT_EQ(wallets.scan<wallet>().consistent().count(), 1);
  ASSERT_TRUE(wallets.insert(wallet{"0", 500}));
  EXPECT_EQ(wallets.put(stale).reason, refusal::stale_version);
}

TEST_P(records, stale_copy_is_refused_after_its_record_has_expired) {
  const auto vouchers = open_as<voucher>();
  const timestamp tomorrow = std::chrono::system_clock::now() + 24h;
  int number = 0;
  for (const bool is_deleted : {false, true}) {
    for (const auto ends : {std::optional<timestamp>{}, std::optional{tomorrow}}) {
      const voucher record{"v" + std::to_string(++number), ends};
      const voucher stale = vouchers.insert(record, returning::current).record.value();
      EXPECT_EQ(stale.revision == 1, !ends);
      ASSERT_TRUE(vouchers.update(key{stale}, field<&voucher::ends>.set(timestamp{1s})));
      if (is_deleted) {  // As the database does, with no write of trestle's.
        std::ignore =
            db.request("DeleteItem", R"({"TableName":")" + shop.name() + R"(","Key":{"pk":{"S":")" +
                                         record.id + R"(#"},"sk":{"S":"voucher#"}}})");
      }
      ASSERT_TRUE(vouchers.insert(record));
      EXPECT_EQ(vouchers.put(stale).reason, refusal::stale_version) << record.id;
    }
  }
}

}  // namespace
}  // namespace trestle::testing
