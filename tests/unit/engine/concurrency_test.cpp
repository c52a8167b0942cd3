#include <fmt/format.h>
#include <gmock/gmock.h>

#include <atomic>
#include <functional>
#include <stdexcept>

#include "client.hpp"
#include "json/document.hpp"
#include "sql/records.hpp"
#include "support/process.hpp"
#include "support/sql.hpp"
#include "support/test_thread.hpp"

namespace trestle::testing {
namespace {

using ::testing::ElementsAre;

constexpr int thread_count = 4;

void run_on_threads(const std::function<void(int)>& work) {
  std::vector<test_thread> threads;
  threads.reserve(thread_count);
  for (int i = 0; i < thread_count; ++i) threads.emplace_back(work, i);
}

std::string make_numbered_key(int number) {
  return "'TableName':'things','Key':{" + make_key_attributes("a", std::to_string(number)) + "}";
}

std::string make_increment(int number, int amount) {
  return fmt::format(
      "{},'UpdateExpression':'ADD n :n','ExpressionAttributeValues':{{':n':{{'N':'{}'}}}}",
      make_numbered_key(number), amount);
}

const child_program incrementer{"engine_incrementer", [](const arguments& given) {
                                  const client db{given[0]};
                                  run_on_threads([&](int) {
                                    for (int i = 0; i < 30; ++i)
                                      db.call("UpdateItem", make_increment(i % 3, 1));
                                  });
                                }};

TEST_P(engine, loses_no_increment_between_processes) {
  process first = incrementer.start({storage.url()});
  process second = incrementer.start({storage.url()});
  EXPECT_EQ(first.wait(), 0);
  EXPECT_EQ(second.wait(), 0);
  EXPECT_THAT(db.collect_attribute("Scan", "'TableName':'things'", "n"),
              ElementsAre("80", "80", "80"));
}

// Each writes its own item only if the other's is absent, so the gaps must be locked too.
TEST_P(engine, serialises_transactions_on_absent_items) {
  constexpr int rounds = 30;
  std::atomic<int> commit_count = 0;
  run_on_threads([&](int thread) {
    for (int round = 0; round < rounds; ++round) {
      const std::string absent = ",'ConditionExpression':'attribute_not_exists(p)'";
      const auto reply = db.send(
          "TransactWriteItems",
          fmt::format("'TransactItems':[{{'Update':{{{1}{0}}}}},{{'ConditionCheck':{{{2}{0}}}}}]",
                      absent, make_increment(2 * round + thread % 2, 1),
                      make_numbered_key(2 * round + 1 - thread % 2)));
      EXPECT_THAT(reply.failure, ::testing::AnyOf("", "TransactionCanceledException"));
      if (reply.failure.empty()) ++commit_count;
    }
  });
  EXPECT_EQ(commit_count, rounds);
  EXPECT_EQ(count_items(), rounds);
}

TEST_P(engine, transactions_are_atomic_for_readers) {
  for (int i = 0; i < 2; ++i) db.call("UpdateItem", make_increment(i, 0));
  run_on_threads([&](int thread) {
    for (int i = 0; i < 30; ++i) {
      db.call("TransactWriteItems",
              fmt::format("'TransactItems':[{{'Update':{{{}}}}},{{'Update':{{{}}}}}]",
                          make_increment(thread % 2, -i), make_increment(1 - thread % 2, i)));
      const json::document both{to_double_quotes(db.call(
          "TransactGetItems", fmt::format("'TransactItems':[{{'Get':{{{}}}}},{{'Get':{{{}}}}}]",
                                          make_numbered_key(0), make_numbered_key(1))))};
      int total = 0;
      for (const json::value each : both.root()["Responses"].elements()) {
        total += std::stoi(std::string{each["Item"]["n"]["N"].string()});
      }
      EXPECT_EQ(total, 0);
    }
  });
}

TEST_P(engine, index_added_during_writes_has_every_item) {
  const client other{storage.url()};
  run_on_threads([&](int thread) {
    for (int i = 0; i < 60; ++i) {
      db.call("UpdateItem", make_increment(thread * 100 + i % 40, 1));
      if (thread != 0 || i != 20) continue;
      other.call("UpdateTable", R"('TableName':'things',
          'AttributeDefinitions':[{'AttributeName':'n','AttributeType':'N'}],
          'GlobalSecondaryIndexUpdates':[{'Create':{'IndexName':'by_n',
            'KeySchema':[{'AttributeName':'n','KeyType':'HASH'}],
            'Projection':{'ProjectionType':'ALL'}}}])");
    }
  });
  for (const char* increment_count : {"1", "2"}) {
    const std::string query = fmt::format(
        "'TableName':'things','IndexName':'by_n','KeyConditionExpression':'n = :n',"
        "'ExpressionAttributeValues':{{':n':{{'N':'{}'}}}}",
        increment_count);
    EXPECT_EQ(db.collect_attribute("Query", query, "n"),
              std::vector<std::string>(80, increment_count));
  }
}

TEST_P(engine, joins_a_transaction_that_the_caller_opened) {
  const auto records = std::static_pointer_cast<sql::record_service>(db.get_backend().items);
  const auto write = records->prepare_request(
      {}, "TransactWriteItems",
      to_double_quotes("{'TransactItems':[{'Update':{" + make_increment(1, 1) + "}}]}"));
  const auto database = open_sql(storage.url());
  const auto apply_and_throw = [&](sql::session& session) {
    EXPECT_EQ(records->apply_request(write, session).failure, "");
    throw std::runtime_error{"abandoned"};
  };
  EXPECT_THROW(database->write({}, apply_and_throw), std::runtime_error);
  EXPECT_EQ(count_items(), 0);
  database->write({}, [&](sql::session& session) { (void)records->apply_request(write, session); });
  EXPECT_EQ(count_items(), 1);
}

class engine_on_server : public engine {};

TEST_P(engine_on_server, writes_other_items_while_one_is_locked) {
  const auto records = std::static_pointer_cast<sql::record_service>(db.get_backend().items);
  const auto write = records->prepare_request({}, "UpdateItem",
                                              to_double_quotes('{' + make_increment(2, 1) + '}'));
  open_sql(storage.url())->write({}, [&](sql::session& session) {
    EXPECT_EQ(records->apply_request(write, session).failure, "");
    (void)query_text(session, "SELECT 1");  // Sends what was deferred.
    for (const int adjacent_key : {1, 3}) {
      put_item("a", std::to_string(adjacent_key), ",'g':{'S':'x'},'r':{'B':'AA=='}");
      db.call("DeleteItem", make_numbered_key(adjacent_key));
    }
    EXPECT_EQ(count_items(), 0);
  });
  EXPECT_EQ(count_items(), 1);
}

INSTANTIATE_TEST_SUITE_P(backends, engine_on_server, ::testing::ValuesIn(get_sql_servers()),
                         get_backend_suffix);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(engine_on_server);

}  // namespace
}  // namespace trestle::testing
