// Creation of the queue table, and its stored format.
#include <fmt/format.h>

#include <future>
#include <map>

#include "protocol/requests.hpp"
#include "unit/backends/dynamodb/stores/fixture.hpp"

namespace trestle::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_F(dynamodb_queues, table_is_created_on_first_use_by_racing_processes) {
  const std::string describe_request = fmt::format(R"({{"TableName":"{}"}})", table_name);
  EXPECT_THAT(queue_ddl(db), HasSubstr("AWS::DynamoDB::Table"));
  EXPECT_FAILS(db.request("DescribeTable", describe_request), no_such_table);
  std::vector<std::future<void>> pushes(6);
  for (auto& push : pushes) {
    push = std::async(std::launch::async, [&] { connect().queue<std::string>("mail").push("x"); });
  }
  for (auto& push : pushes) push.get();
  EXPECT_EQ(jobs.size(), 6);
  EXPECT_THAT(db.request("DescribeTimeToLive", describe_request), HasSubstr("ttlInEpochSec"));
}

TEST_F(dynamodb_queues, printed_definition_makes_a_table_that_works) {
  const json::document ddl{queue_ddl(db)};
  std::string members;
  for (const auto [name, value] : ddl.root()["Resources"]["Table"]["Properties"].members()) {
    if (name != "TimeToLiveSpecification")
      members += fmt::format(R"(,"{}":{})", name, value.text());
  }
  std::ignore = db.request("CreateTable", "{" + members.substr(1) + "}");
  handle_request = [this](const ports::item_request& request) {
    EXPECT_NE(request.operation, "CreateTable");
    return real_service->call(request);
  };
  jobs.push("tea");
  EXPECT_THAT(drain_payloads(jobs), ElementsAre("tea"));
  EXPECT_EQ(condition_ddl(db), queue_ddl(db));
}

TEST_F(dynamodb_queues, newer_format_is_refused) {
  jobs.push("tea");
  std::ignore = db.request("PutItem", fmt::format(R"({{"TableName":"{}","Item":{{
      "pk":{{"S":"trestle"}},"sk":{{"S":"format"}},"version":{{"N":"2"}}}}}})",
                                                  table_name));
  EXPECT_FAILS(connect().queue<std::string>("mail").try_take(), unsupported, "format 2");
  EXPECT_FAILS(connect().condition("c").notify_one(), unsupported, "format 2");
  EXPECT_FAILS(list_queues(connect()), unsupported, "format 2");
}

TEST_F(dynamodb_queues, a_foreign_table_and_invalid_parameters_are_refused) {
  std::ignore = db.request("CreateTable", fmt::format(R"({{"TableName":"{}",
      "BillingMode":"PAY_PER_REQUEST","KeySchema":[{{"AttributeName":"id","KeyType":"HASH"}}],
      "AttributeDefinitions":[{{"AttributeName":"id","AttributeType":"S"}}]}})",
                                                      table_name));
  EXPECT_FAILS(jobs.push("tea"), unsupported, table_name, "queue_table");
  const std::string server_url = get_server_variable("TRESTLE_DYNAMODB_URL");
  EXPECT_FAILS(open(add_url_parameters(server_url, "queue_table=a%22b")), invalid_argument,
               "table name");
  EXPECT_FAILS(open(add_url_parameters(server_url, "poll_interval=0s")), invalid_argument,
               "poll_interval");
}

TEST_F(dynamodb_queues, job_stored_as_documented_is_delivered) {
  jobs.push("pushed");
  const std::string item = R"({"pk":{"S":"jobs/a%20b%2F/0"},"sk":{"S":"0000000000000007000"},
      "place":{"S":"b00000021474836450000000000000007000"},"id":{"N":"7000"},"priority":{"N":"2"},
      "attempts":{"N":"0"},"fence":{"N":"0"},"lease_until":{"N":"0"},"due_at":{"N":"5"},
      "pushed_at":{"N":"5"},"pushed_by":{"S":"me"},"payload":{"B":"AP8="},"job_status":{"S":"new"}})";
  std::ignore =
      db.request("PutItem", fmt::format(R"({{"TableName":"{}","Item":{}}})", table_name, item));
  const auto other = db.queue<std::string>("a b/");
  other.push("higher", {.priority = 3});
  other.push("lower", {.priority = 1});
  EXPECT_EQ(other.status(7000), "new");
  EXPECT_THAT(drain_payloads(other), ElementsAre("higher", std::string("\0\xff", 2), "lower"));
}

TEST_F(dynamodb_queues, creation_waits_until_the_new_table_is_visible) {
  std::map<std::string_view, int> stale_counts{
      {"DescribeTable", 5}, {"DescribeTimeToLive", 1}, {"TransactWriteItems", 1}};
  handle_request = [&](const ports::item_request& request) {
    if (stale_counts[request.operation]-- <= 0) return real_service->call(request);
    return protocol::make_error_reply(protocol::error_code::resource_not_found, "stale");
  };
  jobs.push("tea");
  EXPECT_EQ(jobs.size(), 1);
}

TEST_F(dynamodb_queues, setup_is_completed_after_a_crash_before_any_step) {
  for (const std::string_view step : {"DescribeTimeToLive", "UpdateTimeToLive"}) {
    handle_request = [&](const ports::item_request& request) {
      if (request.operation == step) throw error{errc::unavailable, "injected crash"};
      return real_service->call(request);
    };
    EXPECT_FAILS(connect().queue<std::string>("mail").push("lost"), unavailable, "crash");
  }
  handle_request = [&](const ports::item_request& request) { return real_service->call(request); };
  jobs.push("tea");
  EXPECT_THAT(db.request("DescribeTimeToLive", json::encode(json::object("TableName", table_name))),
              HasSubstr("ttlInEpochSec"));
}

TEST_F(dynamodb_queues, docs_list_the_iam_action_of_every_record_operation) {
  using protocol::operation;
  const std::string section = read_permissions_section("dynamodb.md");
  for (int index = 0; index < std::to_underlying(operation::other); ++index) {
    const std::string_view name = protocol::get_name(static_cast<operation>(index));
    EXPECT_THAT(section, HasSubstr(fmt::format("`{}`", name)));
  }
}

}  // namespace
}  // namespace trestle::testing
