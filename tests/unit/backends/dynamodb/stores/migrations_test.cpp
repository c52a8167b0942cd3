#include "json/document.hpp"
#include "ports/condition_store.hpp"
#include "unit/backends/dynamodb/stores/fixture.hpp"

namespace trestle::testing {
namespace {

using ::testing::ElementsAre;

/// Each version after the first increments a counter, which shows how often it was applied. With
/// the parameter set, version 2 also adds a global index. That runs on trestle's engine, because
/// DynamoDB Local fails every UpdateItem once a global index is added to a table that has a local
/// one.
class dynamodb_migrations : public dynamodb_queues, public ::testing::WithParamInterface<bool> {
 protected:
  static bool adds_index() { return GetParam(); }

  void SetUp() override {
    if (adds_index()) real_service = open("sqlite::memory:").get_backend()->items;
    jobs.push("from version 1");
  }

  [[nodiscard]] database connect_at_version(std::size_t version) {
    auto migrations = dynamodb::make_queue_table_migrations();
    table_schema schema = migrations.back().schema;
    if (adds_index()) schema.indexes.push_back({.name = "by_producer", .keys = {{{"pushed_by"}}}});
    while (migrations.size() < version) {
      dynamodb::item_write write{dynamodb::item_write::kind::update, {"test", "counter"}};
      write.increment_attribute("applied_count", 1);
      write.set_attribute("last_version", std::ssize(migrations) + 1);
      migrations.push_back({schema, {write}});
    }
    return connect({}, std::move(migrations));
  }

  /// Migrates if necessary, without changing any job.
  static void trigger_migration(const database& target) { target.condition("c").notify_one(); }

  std::int64_t read_stored_integer(const dynamodb::item_key& key, std::string_view name) {
    const json::document response{db.request(
        "GetItem",
        json::encode(json::object("TableName", table_name, "ConsistentRead", true, "Key", key)))};
    const auto item = response.root().find("Item");
    return item ? dynamodb::read_integer(*item, name) : 0;
  }

  void expect_version(std::int64_t version) {
    EXPECT_EQ(read_stored_integer(dynamodb::make_format_key(), "version"), version);
    EXPECT_EQ(read_stored_integer({"test", "counter"}, "applied_count"), version - 1);
  }

  /// Before the first request whose body contains `text`, calls `action`.
  void intercept_request(const std::string& text, const std::function<void()>& action) {
    handle_request = [=, this,
                      is_done = std::make_shared<std::atomic<bool>>()](const auto& request) {
      if (request.body.contains(text) && !is_done->exchange(true)) action();
      return real_service->call(request);
    };
  }
};

TEST_P(dynamodb_migrations, are_applied_in_order_and_keep_the_jobs) {
  EXPECT_THAT(drain_payloads(connect_at_version(3).queue<std::string>("mail")),
              ElementsAre("from version 1"));
  expect_version(3);
  EXPECT_EQ(read_stored_integer({"test", "counter"}, "last_version"), 3);
  const std::string description =
      db.request("DescribeTable", json::encode(json::object("TableName", table_name)));
  EXPECT_EQ(description.contains("by_producer"), adds_index());
  EXPECT_FAILS(trigger_migration(connect_at_version(2)), unsupported, "format 3", "up to 2");
}

TEST_P(dynamodb_migrations, are_applied_once_by_one_of_several_racing_processes) {
  std::atomic<int> index_creation_count = 0;
  handle_request = [&](const ports::item_request& request) {
    if (request.operation == "UpdateTable") ++index_creation_count;
    return real_service->call(request);
  };
  for (std::vector<test_thread> threads; threads.size() < 6;) {
    threads.emplace_back([&] { trigger_migration(connect_at_version(3)); });
  }
  expect_version(3);
  EXPECT_EQ(index_creation_count, adds_index() ? 1 : 0);
}

TEST_P(dynamodb_migrations, are_completed_when_the_lock_of_a_crashed_process_expires) {
  string_list steps{"applied_count"};
  if (adds_index()) steps.emplace(steps.begin(), "GlobalSecondaryIndexUpdates");
  for (const std::string& step : steps) {
    intercept_request(step, [] { throw error{errc::unavailable, "injected crash"}; });
    EXPECT_FAILS(trigger_migration(connect_at_version(2)), unavailable, "crash");
    expect_version(1);
    clock_offset = clock_offset.load() + 11s;
  }
  trigger_migration(connect_at_version(2));
  expect_version(2);
}

TEST_P(dynamodb_migrations, wait_for_the_lock_until_a_stop_is_requested) {
  intercept_request("applied_count", [] { throw error{errc::unavailable, "injected crash"}; });
  EXPECT_FAILS(trigger_migration(connect_at_version(2)), unavailable, "crash");
  const std::stop_source stop;
  handle_request = [&, refusal_count = 0](const ports::item_request& request) mutable {
    ports::item_reply reply = real_service->call(request);
    if (!reply.failure.empty() && ++refusal_count == 2) stop.request_stop();
    return reply;
  };
  const database second = connect_at_version(2);
  EXPECT_FAILS(second.get_backend()->conditions->signal_one({.stop = stop.get_token()}, "c"),
               unavailable, "stop", "migration 2");
  expect_version(1);
}

TEST_P(dynamodb_migrations, are_not_committed_by_a_process_that_has_lost_the_lock) {
  intercept_request("applied_count", [&] {
    clock_offset = 11s;
    trigger_migration(connect_at_version(2));
  });
  trigger_migration(connect_at_version(2));
  expect_version(2);
}

TEST_P(dynamodb_migrations, are_not_applied_by_inspection) {
  EXPECT_FAILS(list_queues(connect_at_version(2)), unsupported, "format 1", "format 2");
  expect_version(1);
}

TEST_P(dynamodb_migrations, can_be_applied_by_hand_from_the_ddl) {
  const database upgraded = connect_at_version(2);
  const std::string ddl = queue_ddl(upgraded);
  EXPECT_EQ(table_schema::parse_cloudformation(ddl).indexes.size(), adds_index() ? 2 : 1);
  const json::document parsed{ddl};
  for (const json::value step : parsed.root()["Metadata"]["TrestleMigrations"].elements()) {
    const std::string request =
        json::encode(json::object("TransactItems", json::encoded{step["TransactItems"].text()}));
    const ports::item_reply reply = real_service->call({"TransactWriteItems", request});
    EXPECT_EQ(reply.failure.empty(), step["Version"].integer() == 2);
  }
  expect_version(2);
  EXPECT_EQ(measure_requests([&] { trigger_migration(upgraded); }).write_count, 0);
}

INSTANTIATE_TEST_SUITE_P(, dynamodb_migrations, ::testing::Bool(), [](const auto& test) {
  return test.param ? "with_index" : "on_dynamodb";
});

}  // namespace
}  // namespace trestle::testing
