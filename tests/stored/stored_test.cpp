#include <gmock/gmock.h>

#include <filesystem>
#include <map>

#include "stored/contents.hpp"
#include "stored/dump.hpp"
#include "support/process.hpp"
#include "trestle/queue.hpp"

namespace trestle::testing::stored {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::UnorderedElementsAreArray;

/// See README.md.
const child_program writer{"writer", [](const arguments& child_arguments) {
                             std::filesystem::create_directories(child_arguments.at(0));
                             for (const backend kind : get_all_backends()) {
                               const database_snapshot snapshot{kind};
                               write_contents(open(snapshot.url()), snapshot.prefix());
                               snapshot.save(child_arguments[0]);
                             }
                           }};

void check_reads(const record_table& records) {
  const std::vector<sale> sales = make_sales();
  for (const sale& expected : sales)
    EXPECT_EQ(records.get(key<sale>{expected.buyer, expected.number}, consistent), expected);
  EXPECT_THAT(records.query<sale>(sales[0].buyer).any_order().consistent().to_vector(),
              ElementsAre(sales[0], sales[1]));
  EXPECT_THAT(records.query<sale>(lsi<1>, sales[0].buyer).any_order().consistent().to_vector(),
              ElementsAre(sales[1], sales[0]));
  EXPECT_TRUE(wait_until([&] { return records.query<sale>(gsi<1>).count() == sales.size(); }));
  EXPECT_THAT(records.query<sale>(gsi<1>).to_vector(), UnorderedElementsAreArray(sales));
  EXPECT_EQ(records.get(key<member>{"bo"}, consistent).value().ends, far_future);
  EXPECT_FALSE(records.get(key<member>{"gone"}, consistent));
}

void check_writes(const database& db, const record_table& records) {
  transaction once{"once"};
  records.insert(once, member{"cy"});
  EXPECT_TRUE(db.commit(once).replayed);

  EXPECT_EQ(records.put(member{"cy", "ada@example.com"}).reason, refusal::not_unique);
  EXPECT_EQ(records.put(member{"cy", "bo@example.com"}).reason, refusal::not_unique);
  EXPECT_TRUE(records.insert(member{"di", "gone@example.com"}));
  member ada = records.get(key<member>{"ada"}, consistent).value();
  ada.email = "lovelace@example.com";
  EXPECT_EQ(records.put(ada).version, 2);
  EXPECT_TRUE(records.insert(member{"cy", "ada@example.com"}));
}

std::map<std::string, job_id> read_job_ids(const database& db) {
  std::map<std::string, job_id> ids;
  for (const auto& receipt : db.queue<std::string>("receipts").peek(100)) {
    const std::size_t space = receipt.payload.find(' ');
    ids[receipt.payload.substr(0, space)] = std::stoll(receipt.payload.substr(space));
  }
  return ids;
}

void check_jobs(const database& db) {
  const auto orders = db.queue<std::string>("orders");
  const auto ids = read_job_ids(db);
  EXPECT_EQ(orders.cleanup(), 0);
  using enum job_state;
  const std::map<std::string, job_state> states{
      {"done", done},     {"dead", dead},       {"retried", delayed}, {"cancelled", cancelled},
      {"leased", leased}, {"abandoned", ready}, {"delayed", delayed}, {"keyed", ready},
      {"large", ready},   {"urgent", ready}};
  for (const auto& [name, state] : states) {
    const auto found = orders.find(ids.at(name)).value();
    EXPECT_EQ(to_string(found.state), to_string(state)) << name;
    EXPECT_EQ(found.status, name);
    EXPECT_EQ(found.pushed_by, "shop");
  }
  EXPECT_EQ(orders.dead_letters().at(0).last_error, "no stock");
  EXPECT_EQ(orders.push("again", {.key = "order-7"}).id, ids.at("keyed"));
  EXPECT_TRUE(orders.redrive(ids.at("dead")));
  const job_id newest = orders.push("new").id;
  for (const auto& [name, id] : ids) EXPECT_NE(newest, id);

  std::vector<std::string> taken;
  while (taken.size() < 6) {
    const auto job = orders.take_for(60s).value();
    EXPECT_EQ(job.attempt(), job.value == "abandoned" ? 2 : 1);
    EXPECT_TRUE(job.ack());
    taken.push_back(job.value == make_large_payload() ? "large" : job.value);
  }
  EXPECT_THAT(taken,
              UnorderedElementsAreArray({"urgent", "abandoned", "keyed", "large", "dead", "new"}));
  EXPECT_LT(std::ranges::find(taken, "urgent"), std::ranges::find(taken, "keyed"));
  EXPECT_FALSE(orders.try_take());
}

class stored_data : public ::testing::TestWithParam<backend> {};

TEST_P(stored_data, of_every_release_can_be_read_and_written) {
  int release_count = 0;
  for (const auto& release : std::filesystem::directory_iterator{TRESTLE_TEST_DIR "/releases"}) {
    SCOPED_TRACE(release.path());
    ++release_count;
    const database_snapshot snapshot{GetParam()};
    snapshot.load(release);
    const database db = open(snapshot.url());
    for (const record_table& records :
         {db.table<member, sale>(snapshot.prefix() + "native"),
          db.table<member, sale>(snapshot.prefix() + "java", layout::java)}) {
      SCOPED_TRACE(records.name());
      check_reads(records);
      records.create_if_missing();
      check_writes(db, records);
    }
    check_jobs(db);
  }
  EXPECT_GT(release_count, 0);
}

INSTANTIATE_TEST_SUITE_P(backends, stored_data, ::testing::ValuesIn(get_all_backends()),
                         get_backend_suffix);

}  // namespace
}  // namespace trestle::testing::stored
