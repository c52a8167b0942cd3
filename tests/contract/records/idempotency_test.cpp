#include <functional>
#include <vector>

#include "contract/records/fixture.hpp"
#include "trestle/queue.hpp"

namespace trestle::testing {
namespace {

using step_list = std::function<void(transaction&)>;

commit_result commit_with_token(const database& db, std::string token, const step_list& add_steps) {
  transaction tx{std::move(token)};
  add_steps(tx);
  return db.commit(tx);
}

TEST_P(records, token_reused_for_other_operations_or_keys_is_an_error) {
  const auto jobs = db.queue<std::string>(shop.name());
  const auto other_jobs = db.queue<std::string>(shop.name() + "-other");
  const auto archive = make_other_table<product>(layout::java);
  archive.create_if_missing();
  const auto add_original_steps = [&](transaction& tx) {
    shop.put(tx, product{"tea", 1});
    jobs.push(tx, "first", {.key = "k"});
  };
  ASSERT_TRUE(commit_with_token(db, "t", add_original_steps));
  auto job = jobs.try_take().value();

  const auto with_record_step = [&](const step_list& add_record_step) -> step_list {
    return [&jobs, add_record_step](transaction& tx) {
      add_record_step(tx);
      jobs.push(tx, "first", {.key = "k"});
    };
  };
  const auto with_job_step = [&](const step_list& add_job_step) -> step_list {
    return [this, add_job_step](transaction& tx) {
      shop.put(tx, product{"tea", 1});
      add_job_step(tx);
    };
  };
  const std::vector<step_list> different{
      with_record_step([&](transaction& tx) { shop.put(tx, product{"coffee"}); }),
      with_record_step([&](transaction& tx) { shop.erase(tx, key<product>{"tea"}); }),
      // This one is refused before any transaction is sent.
      with_record_step([&](transaction& tx) {
        shop.update(tx, key<product>{"none"}, field<&product::price>.increment(1));
      }),
      with_job_step([](transaction& /*tx*/) {}),
      with_job_step([&](transaction& tx) { jobs.push(tx, "first", {.key = "other"}); }),
      with_job_step([&](transaction& tx) { other_jobs.push(tx, "first", {.key = "k"}); }),
      with_job_step([&](transaction& tx) { job.ack(tx); }), [&](transaction& tx) {
        add_original_steps(tx);
        archive.put(tx, product{"tea"});
      }};
  for (std::size_t index = 0; index < different.size(); ++index) {
    EXPECT_FAILS(commit_with_token(db, "t", different[index]), invalid_argument, "token \"t\"",
                 "other operations or keys")
        << index;
  }
  EXPECT_THAT(shop.scan<product>().consistent().to_vector(), ElementsAre(product{"tea", 1}));
  EXPECT_FALSE(archive.get(key<product>{"tea"}, consistent));
  EXPECT_EQ(other_jobs.size(), 0);
  EXPECT_TRUE(job.ack());
}

TEST_P(records, token_replays_a_transaction_rebuilt_with_other_values_or_order) {
  ASSERT_TRUE(commit_with_token(db, "t", [&](transaction& tx) {
    shop.put(tx, product{"tea", 1});
    shop.insert(tx, order{"1", 1});
  }));
  EXPECT_TRUE(commit_with_token(db, "t", [&](transaction& tx) {
                shop.insert(tx, order{"1", 1, "paid"});
                shop.put(tx, product{"tea", 2});
              }).replayed);
  EXPECT_EQ(shop.get(key<product>{"tea"}, consistent)->price, 1);
}

TEST_P(records, token_stored_without_a_fingerprint_replays) {
  put_item(R"({"pk":{"S":"$token#t#"},"sk":{"S":"$token"},"heldUntil":{"N":"9000000000"}})");
  EXPECT_TRUE(
      commit_with_token(db, "t", [&](transaction& tx) { shop.put(tx, product{"tea"}); }).replayed);
  EXPECT_FALSE(shop.get(key<product>{"tea"}, consistent));
}

}  // namespace
}  // namespace trestle::testing
