#include <optional>
#include <tuple>

#include "fuzz/target.hpp"
#include "ports/backend.hpp"
#include "ports/item_service.hpp"
#include "protocol/expressions/condition.hpp"
#include "protocol/expressions/update.hpp"
#include "protocol/expressions/value_json.hpp"
#include "protocol/operations.hpp"
#include "trestle/database.hpp"

namespace trestle::fuzz {
namespace {

constexpr std::string_view sample_item = R"({"pk":{"S":"a"},"sk":{"N":"1"},"s":{"S":"text"},
  "n":{"N":"-1.5"},"b":{"B":"AAE="},"t":{"BOOL":true},"z":{"NULL":true},"ss":{"SS":["x","y"]},
  "ns":{"NS":["1","2"]},"l":{"L":[{"N":"1"},{"L":[]},{"M":{}}]},"m":{"M":{"k":{"S":"v"}}}})";

/// The first byte picks the grammar: "c" for a condition, "u" for an update, else a projection.
void fuzz_expressions(std::string_view input) {
  static const json::document stored{sample_item};
  static const json::document names{R"({"#s":"s","#d":"a.b"})"};
  static const json::document values{R"({":s":{"S":"te"},":n":{"N":"2"},":b":{"B":"AA=="},
    ":t":{"S":"SS"},":x":{"SS":["x"]},":y":{"NS":["1","2"]},":l":{"L":[{"NULL":true}]},
    ":m":{"M":{}},":h":{"N":"9e125"}})"};
  static const expressions::value item = expressions::read_item(stored.root());
  expressions::substitutions bindings{names.root(), values.root()};
  const std::string_view text = input.substr(input.empty() ? 0 : 1);

  if (input.starts_with('c')) {
    const expressions::condition test{"ConditionExpression", text, bindings};
    std::ignore = test.is_satisfied_by({});
    const bool holds = test.is_satisfied_by(item);
    const expressions::condition negation{"ConditionExpression", "NOT (" + std::string{text} + ")",
                                          bindings};
    check_property(negation.is_satisfied_by(item) != holds, "NOT gives the opposite");
    return;
  }
  const expressions::value result = input.starts_with('u')
                                        ? expressions::update{text, bindings}.apply(item)
                                        : expressions::projection{text, bindings}.apply(item);
  require_success([&] {
    const std::string json = expressions::encode_item(result);
    check_property(is_equal(expressions::read_item(json::document{json}.root()), result),
                   "the result is a valid item");
  });
}

constexpr std::string_view sample_table = R"({"TableName":"ttt","BillingMode":"PAY_PER_REQUEST",
  "AttributeDefinitions":[{"AttributeName":"pk","AttributeType":"S"},
    {"AttributeName":"sk","AttributeType":"N"},{"AttributeName":"b","AttributeType":"B"}],
  "KeySchema":[{"AttributeName":"pk","KeyType":"HASH"},{"AttributeName":"sk","KeyType":"RANGE"}],
  "GlobalSecondaryIndexes":[{"IndexName":"iii","Projection":{"ProjectionType":"ALL"},
    "KeySchema":[{"AttributeName":"b","KeyType":"HASH"}]}]})";

database open_sample_database() {
  database db = open("sqlite::memory:");
  std::ignore = db.request("CreateTable", sample_table);
  std::ignore =
      db.request("PutItem", R"({"TableName":"ttt","Item":)" + std::string{sample_item} + "}");
  return db;
}

/// An operation, a space and a body, as `trestle serve` passes them on.
void fuzz_requests(std::string_view input) {
  static std::optional<database> db;
  if (!db) db = require_success(open_sample_database);
  const std::string_view operation = take_until(input, ' ');
  const auto reply =
      require_success([&] { return db->get_backend()->items->call({operation, input}); });
  require_success([&] { return json::document{reply.body}; });
  if (!reply.failure.empty()) throw error{errc::invalid_argument, reply.failure};

  if (protocol::find_operation(operation).is_read) return;
  // Each input starts from the same data.
  const database changed = *std::exchange(db, std::nullopt);
  require_success([&] {
    const json::document listed{changed.request("ListTables", "{}")};
    for (const json::value name : listed.root()["TableNames"].elements()) {
      for (const char* read : {"DescribeTable", "Scan"})
        std::ignore = json::document{changed.request(read, R"({"TableName":)" + name.text() + "}")};
    }
  });
}

std::vector<std::string_view> get_sample_requests() {
  static const std::string create = [] {
    std::string request = "CreateTable " + std::string{sample_table};
    return request.replace(request.find("ttt"), 3, "new");
  }();
  return {
      create,
      R"(GetItem {"TableName":"ttt","Key":{"pk":{"S":"a"},"sk":{"N":"1"}},"ProjectionExpression":"l[1]"})",
      R"(PutItem {"TableName":"ttt","Item":{"pk":{"S":"a"},"sk":{"N":"-2e3"},"b":{"B":"AA=="}},
        "ReturnValues":"ALL_OLD","ReturnConsumedCapacity":"INDEXES"})",
      R"(UpdateItem {"TableName":"ttt","Key":{"pk":{"S":"a"},"sk":{"N":"1"}},"ReturnValues":"UPDATED_NEW",
        "UpdateExpression":"ADD n :n REMOVE b","ExpressionAttributeValues":{":n":{"N":"1"}}})",
      R"(Query {"TableName":"ttt","KeyConditionExpression":"pk = :p AND sk BETWEEN :n AND :n","Limit":1,
        "ScanIndexForward":false,"ExpressionAttributeValues":{":p":{"S":"a"},":n":{"N":"1"}},
        "ExclusiveStartKey":{"pk":{"S":"a"},"sk":{"N":"1"}}})",
      R"(Scan {"TableName":"ttt","IndexName":"iii","Segment":1,"TotalSegments":2,"Select":"COUNT"})",
      R"(BatchGetItem {"RequestItems":{"ttt":{"Keys":[{"pk":{"S":"a"},"sk":{"N":"1"}}]}}})",
      R"(BatchWriteItem {"RequestItems":{"ttt":[{"DeleteRequest":{"Key":{"pk":{"S":"a"},"sk":{"N":"1"}}}}]}})",
      R"(TransactGetItems {"TransactItems":[{"Get":{"TableName":"ttt","Key":{"pk":{"S":"a"},"sk":{"N":"1"}}}}]})",
      R"(TransactWriteItems {"ClientRequestToken":"t","TransactItems":[{"Delete":{"TableName":"ttt",
        "Key":{"pk":{"S":"a"},"sk":{"N":"1"}},"ConditionExpression":"n <> s"}}]})",
      R"(UpdateTable {"TableName":"ttt","GlobalSecondaryIndexUpdates":[{"Delete":{"IndexName":"iii"}}]})",
      R"(UpdateTimeToLive {"TableName":"ttt","TimeToLiveSpecification":{"Enabled":true,"AttributeName":"n"}})",
      R"(ListTables {"Limit":1,"ExclusiveStartTableName":"aaa"})"};
}

}  // namespace

std::vector<target> get_engine_targets() {
  return {
      {"expressions",
       fuzz_expressions,
       {"c#s BETWEEN :s AND m.k OR NOT contains(ss, :s) AND size(l[1]) IN (:n, n)",
        "cattribute_type(m.k, :t) AND (begins_with(b, :b) OR attribute_not_exists(#d))",
        "uSET n = if_not_exists(q, :n) - n, l[1] = list_append(l, :l) REMOVE l[0], m.k",
        "uADD n :n, ns :y DELETE ss :x", "pl[2], l[0], m.k, #s"},
       {"c((n = :n", "uSET n = :h + :h", "pl[99999999999999999999]", "pm, m.k"}},
      {"requests",
       fuzz_requests,
       get_sample_requests(),
       {"GetItem {", "Nothing {}", R"(Scan {"TableName":"ttt","Limit":-1})"}},
  };
}

}  // namespace trestle::fuzz
