#include "client.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "json/document.hpp"
#include "ports/backend.hpp"
#include "trestle/database.hpp"

namespace trestle::testing {
namespace {

std::string to_single_quotes(std::string text) {
  std::ranges::replace(text, '"', '\'');
  return text;
}

}  // namespace

std::string to_double_quotes(std::string_view single_quoted) {
  std::string text{single_quoted};
  std::ranges::replace(text, '\'', '"');
  return text;
}

client::client(const std::string& url, const options& settings)
    : backend_{trestle::open(url, settings).get_backend()} {}

ports::item_reply client::send(std::string_view operation, std::string_view members) const {
  return backend_->items->call({operation, '{' + to_double_quotes(members) + '}'});
}

std::string client::call(std::string_view operation, std::string_view members) const {
  const ports::item_reply reply = send(operation, members);
  EXPECT_EQ(reply.failure, "") << reply.body;
  return to_single_quotes(reply.body);
}

std::string client::get_error(std::string_view operation, std::string_view members) const {
  const ports::item_reply reply = send(operation, members);
  return reply.failure.empty() ? "accepted" : reply.failure + ": " + to_single_quotes(reply.body);
}

std::vector<std::string> client::collect_attribute(std::string_view operation,
                                                   std::string_view members,
                                                   std::string_view attribute) const {
  std::vector<std::string> texts;
  for (std::string start;;) {
    const json::document page{to_double_quotes(call(operation, std::string{members} + start))};
    for (const json::value item : page.root()["Items"].elements()) {
      texts.emplace_back(item[attribute].first_member().value.string());
    }
    const auto last = page.root().find("LastEvaluatedKey");
    if (!last) return texts;
    start = ",'ExclusiveStartKey':" + last->text();
  }
}

std::string make_key_attributes(std::string_view partition, std::string_view sort) {
  return fmt::format("'p':{{'S':'{}'}},'s':{{'N':'{}'}}", partition, sort);
}

std::string make_key_members(std::string_view partition, std::string_view sort) {
  return "'TableName':'things','Key':{" + make_key_attributes(partition, sort) + "}";
}

void load_items(const client& db, int count, const std::string& extra_members) {
  for (int first = 0; first < count; first += 25) {
    std::string puts;
    for (int i = first; i < first + 25; ++i) {
      puts += fmt::format("{}{{'PutRequest':{{'Item':{{{},'h':{{'S':'a'}}{}}}}}}}",
                          i == first ? "" : ",", make_key_attributes(std::to_string(i), "0"),
                          extra_members);
    }
    db.call("BatchWriteItem", "'RequestItems':{'things':[" + puts + "]}");
  }
}

std::string make_things_definition() {
  return R"('TableName':'things','BillingMode':'PAY_PER_REQUEST',
      'AttributeDefinitions':[
        {'AttributeName':'p','AttributeType':'S'},{'AttributeName':'s','AttributeType':'N'},
        {'AttributeName':'g','AttributeType':'S'},{'AttributeName':'r','AttributeType':'B'}],
      'KeySchema':[{'AttributeName':'p','KeyType':'HASH'},{'AttributeName':'s','KeyType':'RANGE'}],
      'GlobalSecondaryIndexes':[{'IndexName':'by_g','Projection':{'ProjectionType':'ALL'},
        'KeySchema':[{'AttributeName':'g','KeyType':'HASH'},
                     {'AttributeName':'r','KeyType':'RANGE'}]}])";
}

engine::engine() { db.call("CreateTable", make_things_definition()); }

void engine::put_item(std::string_view partition, std::string_view sort,
                      std::string_view extra_members) const {
  db.call("PutItem", fmt::format("'TableName':'things','Item':{{{}{}}}",
                                 make_key_attributes(partition, sort), extra_members));
}

std::size_t engine::count_items(std::string_view extra_members) const {
  return db.collect_attribute("Scan", fmt::format("'TableName':'things'{}", extra_members), "p")
      .size();
}

INSTANTIATE_TEST_SUITE_P(backends, engine, ::testing::ValuesIn(get_sql_backends()),
                         get_backend_suffix);

}  // namespace trestle::testing
