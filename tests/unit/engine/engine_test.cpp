#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <set>

#include "client.hpp"
#include "json/document.hpp"
#include "json/text.hpp"
#include "protocol/requests.hpp"
#include "support/fails.hpp"
#include "support/sql.hpp"

namespace trestle::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using trestle::json::to_base64;
using texts = std::vector<std::string>;

std::string make_padding(std::size_t length) {
  return ",'pad':{'S':'" + std::string(length, 'x') + "'}";
}

constexpr const char* in_partition_a =
    "'TableName':'things','KeyConditionExpression':'p = :p',"
    "'ExpressionAttributeValues':{':p':{'S':'a'}}";

TEST_P(engine, stores_items_with_normalised_numbers) {
  put_item("a", "1.50", ",'n':{'L':[{'N':'-0.0'},{'N':'+1E2'},{'S':''}]}");
  EXPECT_EQ(db.call("GetItem", make_key_members("a", "15e-1")),
            "{'Item':{'p':{'S':'a'},'s':{'N':'1.5'},'n':{'L':[{'N':'0'},{'N':'100'},{'S':''}]}}}");
  db.call("DeleteItem", make_key_members("a", "1.5"));
  EXPECT_EQ(db.call("GetItem", make_key_members("a", "1.5")), "{}");
}

TEST_P(engine, orders_numbers_by_value_across_pages) {
  const texts sorted{"-100",  "-10.5", "-10", "-2",   "-0.001", "0",
                     "0.001", "2",     "10",  "10.5", "100"};
  for (const std::string& number : std::set(sorted.begin(), sorted.end())) put_item("a", number);
  const std::string query = std::string{in_partition_a} + ",'Limit':3";
  EXPECT_EQ(db.collect_attribute("Query", query, "s"), sorted);
  EXPECT_EQ(db.collect_attribute("Query", query + ",'ScanIndexForward':false", "s"),
            texts(sorted.rbegin(), sorted.rend()));
}

TEST_P(engine, keeps_maximum_length_keys_distinct_and_in_byte_order) {
  const std::string key_prefix(2047, 'k');
  const std::string zeros(1023, '\0');
  const texts sorted{to_base64(zeros),  to_base64(zeros + '\0'), to_base64(zeros + '\x01'),
                     to_base64("\x01"), to_base64("A"),          to_base64("A "),
                     to_base64("a"),    to_base64("\xFF")};
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    put_item(key_prefix + static_cast<char>('z' - i), "1",
             fmt::format(",'g':{{'S':'{}1'}},'r':{{'B':'{}'}}", key_prefix, sorted[i]));
  }
  put_item(key_prefix + "a", "1", fmt::format(",'g':{{'S':'{}2'}},'r':{{'B':'AA=='}}", key_prefix));
  EXPECT_EQ(db.collect_attribute("Query",
                                 fmt::format("'TableName':'things','IndexName':'by_g','Limit':2,"
                                             "'KeyConditions':{{'g':{{'ComparisonOperator':'EQ',"
                                             "'AttributeValueList':[{{'S':'{}1'}}]}}}}",
                                             key_prefix),
                                 "r"),
            sorted);
  EXPECT_THAT(db.get_error("GetItem", make_key_members(key_prefix + "ab", "1")),
              HasSubstr("Size of hashkey"));
}

TEST_P(engine, enforces_item_and_response_size_limits) {
  constexpr std::size_t max_padding_size = std::size_t{400} * 1024 - 8;
  std::string keys;
  for (int i = 1; i <= 42; ++i) {
    put_item("a", std::to_string(i), make_padding(max_padding_size));
    keys += fmt::format("{}{{{}}}", i == 1 ? "" : ",", make_key_attributes("a", std::to_string(i)));
  }
  EXPECT_THAT(
      db.get_error("PutItem", "'TableName':'things','Item':{" + make_key_attributes("a", "1") +
                                  make_padding(max_padding_size + 1) + "}"),
      HasSubstr("Item size has exceeded"));
  EXPECT_THAT(db.call("Query", std::string{in_partition_a} + ",'Select':'COUNT'"),
              StartsWith("{'Count':3,'ScannedCount':3,'LastEvaluatedKey'"));
  const json::document batch{
      db.send("BatchGetItem",
              "'RequestItems':{'things':{'ProjectionExpression':'s','Keys':[" + keys + "]}}")
          .body};
  EXPECT_EQ(batch.root()["Responses"]["things"].size(), 40);
  EXPECT_EQ(batch.root()["UnprocessedKeys"]["things"]["Keys"].size(), 2);
  EXPECT_EQ(batch.root()["UnprocessedKeys"]["things"]["ProjectionExpression"].string(), "s");
}

TEST_P(engine, segments_return_every_item_once) {
  load_items(db, 200);
  std::multiset<std::string> seen;
  for (int i = 0; i < 3; ++i) {
    const texts part = db.collect_attribute(
        "Scan", fmt::format("'TableName':'things','Segment':{},'TotalSegments':3", i), "p");
    EXPECT_GT(part.size(), 40);
    seen.insert(part.begin(), part.end());
  }
  EXPECT_EQ(seen.size(), 200);
  EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), 200);
}

TEST_P(engine, counts_items_beyond_the_size_sample) {
  load_items(db, 600, ",'g':{'S':'x'},'r':{'B':'AA=='}");
  EXPECT_THAT(db.call("DescribeTable", "'TableName':'things'"),
              AllOf(HasSubstr("'ItemCount':600,'TableSizeBytes':"),
                    HasSubstr("'ItemCount':600,'IndexSizeBytes':")));
}

TEST_P(engine, refused_write_changes_nothing) {
  put_item("a", "1");
  EXPECT_THAT(db.get_error("UpdateItem", make_key_members("b", "1") +
                                             ",'ConditionExpression':'attribute_exists(p)'"),
              StartsWith("ConditionalCheckFailedException"));
  EXPECT_THAT(
      db.get_error("UpdateItem", make_key_members("c", "1") + ",'UpdateExpression':'SET x = y'"),
      StartsWith("ValidationException"));
  EXPECT_THAT(db.get_error("TransactWriteItems",
                           "'TransactItems':[{'Put':{'TableName':'things','Item':{" +
                               make_key_attributes("d", "1") + "}}},{'Delete':{" +
                               make_key_members("a", "1") +
                               ",'ConditionExpression':'attribute_not_exists(p)',"
                               "'ReturnValuesOnConditionCheckFailure':'ALL_OLD'}},{'Update':{" +
                               make_key_members("e", "1") + ",'UpdateExpression':'SET x = y'}}]"),
              AllOf(HasSubstr("[None, ConditionalCheckFailed, ValidationError]"),
                    HasSubstr("'Item':{" + make_key_attributes("a", "1") + "}")));
  EXPECT_THAT(db.collect_attribute("Scan", "'TableName':'things'", "p"), ElementsAre("a"));
}

TEST_P(engine, a_request_token_applies_its_transaction_once) {
  const auto make_increment = [](int amount) {
    return fmt::format(
        "'ClientRequestToken':'once','TransactItems':[{{'Update':{{{},'UpdateExpression':"
        "'ADD n :n','ExpressionAttributeValues':{{':n':{{'N':'{}'}}}}}}}}]",
        make_key_members("a", "1"), amount);
  };
  db.call("TransactWriteItems", make_increment(5));
  client{storage.url()}.call("TransactWriteItems", make_increment(5));
  EXPECT_THAT(db.get_error("TransactWriteItems", make_increment(6)),
              StartsWith("IdempotentParameter"));
  EXPECT_THAT(db.collect_attribute("Scan", "'TableName':'things'", "n"), ElementsAre("5"));
  EXPECT_EQ(db.call("ListTables", ""), "{'TableNames':['things']}");
}

TEST_P(engine, reports_consumed_capacity) {
  const std::string item = "'TableName':'things','ReturnConsumedCapacity':'INDEXES','Item':{" +
                           make_key_attributes("a", "1") + make_padding(4096) +
                           ",'g':{'S':'x'},'r':{'B':";
  EXPECT_EQ(db.call("PutItem", item + "'AA=='}}"),
            "{'ConsumedCapacity':{'CapacityUnits':10.0,'TableName':'things','Table':"
            "{'CapacityUnits':5.0},'GlobalSecondaryIndexes':{'by_g':{'CapacityUnits':5.0}}}}");
  EXPECT_THAT(db.call("PutItem", item + "'AQ=='}}"), HasSubstr("'by_g':{'CapacityUnits':10.0}"));
  EXPECT_THAT(db.call("GetItem", make_key_members("a", "1") + ",'ReturnConsumedCapacity':'TOTAL'"),
              HasSubstr("'ConsumedCapacity':{'CapacityUnits':1.0,'TableName':'things'}"));
}

TEST_P(engine, refuses_unsupported_operations_and_parameters) {
  EXPECT_THAT(db.get_error("ExecuteStatement", ""), StartsWith("UnknownOperationException"));
  EXPECT_THAT(db.get_error("GetItem", "'TableName':"), StartsWith("SerializationException"));
  EXPECT_THAT(db.get_error("GetItem", "'TableName':7"), StartsWith("SerializationException"));
  EXPECT_THAT(db.get_error("GetItem", make_key_members("a", "1") + ",'AttributesToGet':['p']"),
              AllOf(StartsWith("ValidationException"), HasSubstr("AttributesToGet")));
  EXPECT_THAT(db.get_error("UpdateTable", "'TableName':'things','ReplicaUpdates':[]"),
              HasSubstr("ReplicaUpdates is not supported"));
}

TEST_P(engine, sees_an_index_that_another_handle_adds_and_drops) {
  const std::string by_h = ",'IndexName':'by_h'";
  put_item("a", "1", ",'h':{'S':'early'}");
  put_item("a", "2", ",'h':{'N':'0'}");
  EXPECT_EQ(count_items(), 2);
  const client other{storage.url()};
  other.call("UpdateTable", add_index_on_h);
  EXPECT_EQ(count_items(by_h), 1);
  put_item("a", "3", ",'h':{'S':'late'}");
  EXPECT_EQ(other.collect_attribute("Scan", "'TableName':'things'" + by_h, "h").size(), 2);
  other.call(
      "UpdateTable",
      "'TableName':'things','GlobalSecondaryIndexUpdates':[{'Delete':{'IndexName':'by_h'}}]");
  EXPECT_THAT(db.get_error("Scan", "'TableName':'things'" + by_h), HasSubstr("specified index"));
}

TEST_P(engine, sees_a_table_that_another_handle_drops_and_creates) {
  put_item("a", "1");
  EXPECT_EQ(count_items(), 1);
  const client other{storage.url()};
  other.call("DeleteTable", "'TableName':'things'");
  other.call("CreateTable", make_things_definition());
  other.call("UpdateItem", make_key_members("b", "1"));
  EXPECT_THAT(db.call("GetItem", make_key_members("b", "1")), HasSubstr("'Item'"));
  EXPECT_EQ(db.call("GetItem", make_key_members("a", "1")), "{}");
  other.call("DeleteTable", "'TableName':'things'");
  EXPECT_THAT(db.get_error("GetItem", make_key_members("b", "1")),
              StartsWith("ResourceNotFoundException"));
}

// Stored data must open in every later release, so never change what this expects.
TEST_P(engine, reads_and_writes_version_1_of_the_stored_format) {
  const auto sql = open_sql(storage.url());
  const std::string definition = to_double_quotes(R"({'created':1800000000,'on_demand':true,
      'deletion_protected':false,'table_class':'','space':4294967296,'provisioned':[0,0],
      'on_demand_limit':[0,0],'keys':{'p':'S','s':'N'},'indexes':[{'name':'by_g','role':'global',
      'projection':'ALL','included':[],'space':4294967297,'provisioned':[0,0],
      'on_demand_limit':[0,0],'keys':{'g':'S','r':'B'}}]})");
  sql->write_one({}, "UPDATE trestle_tables SET definition = ?",
                 std::array{sql::parameter{definition}});
  put_item("a", "-1.5", ",'g':{'S':'a'},'r':{'B':'AA=='}");
  const std::string partition = "550D74560161";
  const std::string item = partition + "017DCECAFF";
  EXPECT_EQ(query_text(*sql, "SELECT hex(k) FROM trestle_items"), "0000000100000000" + item);
  EXPECT_EQ(query_text(*sql, "SELECT hex(k) FROM trestle_entries"),
            "0000000100000001" + partition + "010100" + item);
}

TEST_P(engine, reports_a_corrupt_item_as_a_storage_error) {
  put_item("a", "1");
  open_sql(storage.url())->write_one({}, "UPDATE trestle_items SET item = 'x'", {});
  EXPECT_FAILS(db.send("UpdateItem", make_key_members("a", "1")), storage, "damaged");
}

TEST_P(engine, refuses_multi_attribute_index_keys) {
  const std::string index = R"({'IndexName':'by_region','Projection':{'ProjectionType':'ALL'},
      'KeySchema':[{'AttributeName':'tenant','KeyType':'HASH'},
                   {'AttributeName':'region','KeyType':'HASH'},
                   {'AttributeName':'day','KeyType':'RANGE'}]})";
  const std::string attributes = R"('AttributeDefinitions':[
      {'AttributeName':'tenant','AttributeType':'S'},{'AttributeName':'region','AttributeType':'S'},
      {'AttributeName':'day','AttributeType':'N'}])";
  const auto names_the_index = AllOf(HasSubstr("Multi-attribute"), HasSubstr("by_region"));
  EXPECT_THAT(db.get_error("CreateTable",
                           "'TableName':'sales','BillingMode':'PAY_PER_REQUEST'," + attributes +
                               ",'KeySchema':[{'AttributeName':'tenant','KeyType':'HASH'}],"
                               "'GlobalSecondaryIndexes':[" +
                               index + "]"),
              names_the_index);
  EXPECT_THAT(
      db.get_error("UpdateTable", "'TableName':'things'," + attributes +
                                      ",'GlobalSecondaryIndexUpdates':[{'Create':" + index + "}]"),
      names_the_index);
}

TEST_P(engine, error_message_continues_after_a_nul) {
  const std::string request = "'TableName':'things','Item':{" + make_key_attributes("a", "1") +
                              R"(,'t':{'SS':['a\u0000b','a\u0000b']}})";
  EXPECT_THAT(db.get_error("PutItem", request), HasSubstr(R"(a\u0000b] contains duplicates)"));
  EXPECT_FAILS(protocol::parse_reply(db.send("PutItem", request), "things"), invalid_argument,
               R"(a\0b] contains duplicates)");
}

TEST_P(engine, read_creates_no_sql_table) {
  const temporary_database empty{GetParam()};
  const client reader{empty.url()};
  EXPECT_EQ(reader.call("ListTables", ""), "{'TableNames':[]}");
  EXPECT_THAT(reader.get_error("GetItem", make_key_members("a", "1")),
              StartsWith("ResourceNotFound"));
  EXPECT_THAT(reader.get_error("DescribeTable", "'TableName':'things'"),
              StartsWith("ResourceNotFound"));
  EXPECT_THROW((void)query_text(*open_sql(empty.url()), "SELECT 1 FROM trestle_tables"), error);

  client{empty.url()}.call("CreateTable", make_things_definition());
  EXPECT_EQ(reader.call("ListTables", ""), "{'TableNames':['things']}");
}

TEST_P(engine, keeps_a_protected_table) {
  db.call("UpdateTable", "'TableName':'things','DeletionProtectionEnabled':true");
  EXPECT_THAT(db.get_error("DeleteTable", "'TableName':'things'"), HasSubstr("protected"));
  EXPECT_THAT(db.get_error("CreateTable", make_things_definition()),
              StartsWith("ResourceInUseException"));
}

}  // namespace
}  // namespace trestle::testing
