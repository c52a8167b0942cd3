// Index backfill, deletion and expiry. The linker sends every reading of the system clock here.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <chrono>
#include <ctime>
#include <memory>
#include <string>

#include "client.hpp"
#include "sql/records.hpp"
#include "support/process.hpp"
#include "support/sql.hpp"

namespace trestle::testing {
namespace {

std::atomic<std::chrono::seconds> clock_offset;

}  // namespace

std::chrono::system_clock::time_point get_real_time() asm(
    "__real__ZNSt6chrono3_V212system_clock3nowEv");
std::chrono::system_clock::time_point get_offset_time() asm(
    "__wrap__ZNSt6chrono3_V212system_clock3nowEv");
std::chrono::system_clock::time_point get_offset_time() {
  return get_real_time() + clock_offset.load();
}

namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr const char* things = "'TableName':'things'";
constexpr const char* index_keys = ",'g':{'S':'x'},'r':{'B':'AA=='}";
constexpr const char* enable_ttl =
    "'TableName':'things','TimeToLiveSpecification':{'Enabled':true,'AttributeName':'ttl'}";
constexpr const char* delete_index =
    "'TableName':'things','GlobalSecondaryIndexUpdates':[{'Delete':{'IndexName':'by_g'}}]";

std::string make_expiry(std::chrono::seconds delay) {
  return fmt::format(",'ttl':{{'N':'{}'}}", std::time(nullptr) + delay.count());
}

class maintenance : public engine {
 protected:
  void TearDown() override { clock_offset = 0s; }

  /// A new handle, so that `db` does not become a writer of the table.
  [[nodiscard]] client open_client() const { return client{storage.url()}; }

  [[nodiscard]] int count_rows(std::string_view table) const {
    return std::stoi(query_text(*sql_, fmt::format("SELECT count(*) FROM trestle_{}", table)));
  }

  [[nodiscard]] std::string get_definition() const {
    return query_text(*sql_, "SELECT definition FROM trestle_tables");
  }

  /// Edits the stored definition, to give the state that a crashed process leaves.
  void edit_definition(std::string_view old_text, std::string_view new_text) const {
    std::string text = get_definition();
    text.replace(text.find(to_double_quotes(old_text)), old_text.size(),
                 to_double_quotes(new_text));
    sql_->write_one({}, "UPDATE trestle_tables SET definition = ?",
                    std::array{sql::parameter{text}});
  }

  void abandon_backfill() const {
    sql_->write_one({}, "DELETE FROM trestle_entries", {});
    edit_definition("'role':'global'", "'role':'global','fill_from':''");
  }

  void abandon_table_deletion() const {
    edit_definition("'by_g'", "'by_g#deleting'");
    edit_definition("'indexes'", "'deleting':true,'indexes'");
  }

  [[nodiscard]] bool wait_for_backfill() const {
    return wait_until([&] { return !db.call("DescribeTable", things).contains("CREATING"); });
  }

  /// Sends each kind of read from a handle that is then closed.
  void send_reads() const {
    const client reader = open_client();
    for (const char* operation : {"Scan", "DescribeTable", "DescribeTimeToLive"}) {
      (void)reader.send(operation, things);
    }
    (void)reader.send("GetItem", make_key_members("0", "0"));
  }

  std::shared_ptr<sql::database> sql_ = open_sql(storage.url());
};

TEST_P(maintenance, purges_only_expired_items) {
  load_items(db, 600, make_expiry(-10s) + index_keys);
  put_item("0", "0", make_expiry(1h));
  put_item("never", "0", ",'ttl':{'N':'0'}");
  put_item("text", "0", ",'ttl':{'S':'1'}");
  db.call("UpdateTimeToLive", enable_ttl);
  ASSERT_TRUE(wait_until([&] { return count_items() <= 3; }));
  EXPECT_THAT(db.collect_attribute("Scan", things, "p"),
              ::testing::UnorderedElementsAre("0", "never", "text"));
  EXPECT_EQ(count_items(",'IndexName':'by_g'"), 0);
  EXPECT_THAT(db.call("DescribeTimeToLive", things), HasSubstr("'ENABLED'"));
  EXPECT_THAT(db.call("DescribeTable", things), Not(HasSubstr("ttl")));
}

TEST_P(maintenance, purges_an_item_that_expires_while_the_writer_is_idle) {
  db.call("UpdateTimeToLive", enable_ttl);
  put_item("a", "0", make_expiry(2s));
  EXPECT_TRUE(wait_until([&] { return count_items() == 0; }, 30s));
}

TEST_P(maintenance, client_with_a_fast_clock_purges_no_unexpired_item) {
  open_client().call("UpdateTimeToLive", enable_ttl);
  load_items(open_client(), 100, make_expiry(1h));
  clock_offset = 2h;
  send_reads();
  EXPECT_EQ(count_items(), 100);

  // The purge of this item shows that the writer's maintenance has run.
  put_item("expired", "0", make_expiry(-10s));
  ASSERT_TRUE(wait_until([&] { return count_items() <= 100; }));
  EXPECT_EQ(count_items(), 100);
}

TEST_P(maintenance, service_reports_the_databases_time) {
  clock_offset = 2h;
  const client fast = open_client();
  fast.get_backend().items->synchronize_clock({});
  EXPECT_LT(std::chrono::abs(fast.get_backend().items->get_time() - get_real_time()), 1min);
  clock_offset = -2h;
  EXPECT_LT(std::chrono::abs(fast.get_backend().items->get_time() - get_real_time()), 1min);
}

TEST_P(maintenance, request_token_expires_by_the_databases_clock) {
  const std::string request = "'ClientRequestToken':'once','TransactItems':[{'Update':{" +
                              make_key_members("a", "1") +
                              ",'UpdateExpression':'ADD n :n',"
                              "'ExpressionAttributeValues':{':n':{'N':'5'}}}}]";
  for (const auto offset : {-2h, 0h, 2h}) {
    clock_offset = offset;
    open_client().call("TransactWriteItems", request);
  }
  EXPECT_THAT(db.collect_attribute("Scan", things, "n"), ElementsAre("5"));
}

TEST_P(maintenance, follows_a_manual_clock_and_only_in_a_writer) {
  if (GetParam() != backend::sqlite) GTEST_SKIP() << "Only an embedded database has a manual clock";
  const manual_clock clock{get_real_time() - 2h};
  const client writer{storage.url(), {.clock = clock}};
  writer.call("UpdateTimeToLive", enable_ttl);
  load_items(writer, 25, make_expiry(-1h));
  send_reads();  // By the reader's clock the items have expired.
  EXPECT_EQ(count_items(), 25);
  clock.advance(2h);
  EXPECT_TRUE(wait_until([&] { return count_items() == 0; }, 30s));
}

TEST_P(maintenance, backfills_a_new_index_of_a_large_table) {
  load_items(db, 1200);
  EXPECT_THAT(db.call("UpdateTable", add_index_on_h), HasSubstr("CREATING"));
  ASSERT_TRUE(wait_for_backfill());
  EXPECT_EQ(count_items(",'IndexName':'by_h'"), 1200);
}

TEST_P(maintenance, writer_resumes_an_abandoned_backfill_and_a_reader_does_not) {
  load_items(open_client(), 1200, index_keys);
  abandon_backfill();
  send_reads();
  EXPECT_EQ(count_rows("entries"), 0);
  for (int i = 0; i < 50; ++i) db.call("DeleteItem", make_key_members(std::to_string(i), "0"));
  ASSERT_TRUE(wait_for_backfill());
  EXPECT_EQ(count_items(",'IndexName':'by_g'"), 1150);
}

TEST_P(maintenance, waiter_resumes_an_abandoned_backfill) {
  load_items(open_client(), 25, index_keys);
  abandon_backfill();
  db.get_backend().items->resume_maintenance("things");
  ASSERT_TRUE(wait_for_backfill());
  EXPECT_EQ(count_items(",'IndexName':'by_g'"), 25);
}

TEST_P(maintenance, deletes_a_table_in_bounded_transactions) {
  load_items(db, 1500, index_keys);
  const auto records = std::static_pointer_cast<sql::record_service>(db.get_backend().items);
  const auto deletion = records->prepare_request({}, "DeleteTable", R"({"TableName":"things"})");
  sql_->run_transaction({}, [&](sql::session& writer) {
    EXPECT_EQ(records->apply_request(deletion, writer).failure, "");
    EXPECT_EQ(query_text(writer, "SELECT count(*) FROM trestle_entries"), "500");
    EXPECT_EQ(query_text(writer, "SELECT count(*) FROM trestle_items"), "1500");
    return sql::transaction_end::rollback;
  });
  EXPECT_EQ(count_items(",'IndexName':'by_g'"), 1500);

  db.call("DeleteTable", things);
  for (const char* table : {"tables", "items", "entries"}) EXPECT_EQ(count_rows(table), 0) << table;
}

TEST_P(maintenance, deletes_a_large_index_and_keeps_the_items) {
  load_items(db, 1500, index_keys);
  EXPECT_THAT(db.call("UpdateTable", delete_index),
              AllOf(HasSubstr("'IndexName':'by_g'"), HasSubstr("'IndexStatus':'DELETING'")));
  EXPECT_EQ(count_rows("entries"), 0);
  EXPECT_EQ(count_items(), 1500);
  EXPECT_THAT(get_definition(), Not(HasSubstr("by_g")));
}

TEST_P(maintenance, abandoned_deletion_hides_the_table_until_a_writer_finishes_it) {
  load_items(open_client(), 1500, index_keys);
  abandon_table_deletion();
  send_reads();
  EXPECT_EQ(count_rows("entries"), 1500);
  EXPECT_THAT(db.get_error("Scan", things), StartsWith("ResourceNotFoundException"));
  EXPECT_THAT(db.call("DescribeTable", things), HasSubstr("'TableStatus':'DELETING'"));

  EXPECT_THAT(db.get_error("CreateTable", make_things_definition()), StartsWith("ResourceInUse"));
  ASSERT_TRUE(wait_until(
      [&] { return db.get_error("CreateTable", make_things_definition()) == "accepted"; }));
  EXPECT_EQ(count_rows("items"), 0);
  EXPECT_EQ(count_rows("entries"), 0);
}

TEST_P(maintenance, writer_finishes_an_abandoned_index_deletion) {
  load_items(open_client(), 25, index_keys);
  edit_definition("'by_g'", "'by_g#deleting'");
  EXPECT_THAT(db.get_error("Scan", "'TableName':'things','IndexName':'by_g'"),
              HasSubstr("specified index"));
  put_item("new", "0", index_keys);
  EXPECT_TRUE(wait_until([&] { return count_rows("entries") == 0; }));
  EXPECT_EQ(count_items(), 26);
}

INSTANTIATE_TEST_SUITE_P(backends, maintenance, ::testing::ValuesIn(get_sql_backends()),
                         get_backend_suffix);

}  // namespace
}  // namespace trestle::testing
