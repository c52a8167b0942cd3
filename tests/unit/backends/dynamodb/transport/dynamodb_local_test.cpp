#include <fmt/format.h>
#include <gmock/gmock.h>

#include <thread>
#include <vector>

#include "json/document.hpp"
#include "ports/backend.hpp"
#include "ports/committer.hpp"
#include "support/fails.hpp"
#include "support/temporary_directory.hpp"
#include "support/test_thread.hpp"
#include "trestle/database.hpp"

namespace trestle::testing {
namespace {

class dynamodb_local : public ::testing::Test {
 protected:
  dynamodb_local() {
    send_request("CreateTable", R"("BillingMode":"PAY_PER_REQUEST",
        "KeySchema":[{"AttributeName":"id","KeyType":"HASH"}],
        "AttributeDefinitions":[{"AttributeName":"id","AttributeType":"S"}])");
  }
  void TearDown() override { EXPECT_EQ(send_request("DeleteTable", R"("Unused":0)").failure, ""); }

  ports::item_reply send_request(std::string_view operation, std::string_view members) {
    return backend->items->call(
        {.operation = operation,
         .body = fmt::format(R"({{"TableName":"{}",{}}})", table, members)});
  }

  static std::string format_item(std::string_view id, std::string_view text) {
    return fmt::format(R"("Item":{{"id":{{"S":"{}"}},"text":{{"S":"{}"}}}})", id, text);
  }

  std::string format_insert(std::string_view id, std::string_view text) {
    return fmt::format(
        R"-({{"Put":{{"TableName":"{}","ConditionExpression":"attribute_not_exists(id)",{}}}}})-",
        table, format_item(id, text));
  }

  std::string read_text(std::string_view id) {
    const json::document reply{
        send_request("GetItem",
                     fmt::format(R"("ConsistentRead":true,"Key":{{"id":{{"S":"{}"}}}})", id))
            .body};
    const auto found = reply.root().find("Item");
    return std::string{found ? (*found)["text"]["S"].string() : "absent"};
  }

  std::shared_ptr<const ports::backend> backend =
      trestle::open(get_server_variable("TRESTLE_DYNAMODB_URL"), {}).get_backend();
  std::string table = make_unique_name("transport");
};

TEST_F(dynamodb_local, stores_and_returns_small_and_large_items) {
  for (const std::string& text : {std::string{"blåbær"}, std::string(390'000, 'x')}) {
    EXPECT_EQ(send_request("PutItem", format_item("a", text)).failure, "");
    EXPECT_EQ(read_text("a"), text);
  }
}

TEST_F(dynamodb_local, a_refusal_is_a_reply) {
  const auto reply = send_request("PutItem", R"("Item":{"other":{"S":"a"}})");
  EXPECT_EQ(reply.failure, "ValidationException");
  EXPECT_THAT(reply.body, ::testing::HasSubstr("key"));
}

TEST_F(dynamodb_local, serves_many_threads_at_once) {
  std::vector<test_thread> threads(32);
  for (int number = 0; test_thread& thread : threads) {
    thread = test_thread{[this, id = std::to_string(number++)] {
      EXPECT_EQ(send_request("PutItem", format_item(id, "of " + id)).failure, "");
      EXPECT_EQ(read_text(id), "of " + id);
    }};
  }
}

TEST_F(dynamodb_local, commits_all_writes_or_none) {
  EXPECT_EQ(backend->committer->commit({}, {}, {}).items.failure, "");
  const std::vector first{format_insert("a", "1"), format_insert("b", "1")};
  EXPECT_EQ(backend->committer->commit({}, first, {}).items.failure, "");
  const std::vector second{format_insert("c", "2"), format_insert("b", "2")};
  EXPECT_EQ(backend->committer->commit({}, second, {}).items.failure,
            "TransactionCanceledException");
  EXPECT_EQ(read_text("b"), "1");
  EXPECT_EQ(read_text("c"), "absent");
  // A new commit of the same writes is not taken for a repeat of the first.
  EXPECT_EQ(backend->committer->commit({}, first, {}).items.failure,
            "TransactionCanceledException");
}

}  // namespace
}  // namespace trestle::testing
