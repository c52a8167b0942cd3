#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "client.hpp"
#include "json/document.hpp"
#include "protocol/expressions/item_size.hpp"
#include "protocol/operations.hpp"
#include "random_requests.hpp"
#include "support/process.hpp"
#include "trestle/decimal.hpp"
#include "trestle/error.hpp"

// Sends the same random requests to the engine, DynamoDB Local and dynalite, and compares
// responses. TRESTLE_DIFFERENTIAL_ROUNDS lengthens the run; TRESTLE_DIFFERENTIAL_SEED chooses its
// first seed.
namespace trestle::testing {
namespace {

using json_kind = json::value::kind;

std::string join_parts(std::vector<std::string> parts, bool sorted) {
  if (sorted) std::ranges::sort(parts);
  std::string text;
  for (const std::string& part : parts) text += part + ' ';
  return '(' + text + ')';
}

/// Equal for replies that differ only in their messages, or in an order that DynamoDB does not
/// promise.
std::string canonicalize(json::value source, std::string_view name = {}) {
  std::vector<std::string> parts;
  if (source.type() == json_kind::object) {
    for (const auto [member, content] : source.members()) {
      if (member == "Message" || member == "message" || member == "__type") continue;
      if (member == "ConsumedCapacity") continue;  // DynamoDB Local always sends it.
      parts.push_back(fmt::format("{}={}", member, canonicalize(content, member)));
    }
    return join_parts(parts, true);
  }
  if (source.type() == json_kind::array) {
    for (const json::value element : source.elements())
      parts.push_back(canonicalize(element, name));
    return join_parts(parts, name != "L" && name != "Responses" && name != "CancellationReasons");
  }
  if (name == "N" || name == "NS") return decimal{source.string()}.normalized().to_string();
  return source.text();
}

struct response {
  std::string failure;
  std::string content;
  /// The last reply, verbatim.
  std::string body;

  [[nodiscard]] std::string_view get_summary() const { return failure.empty() ? content : body; }
};

bool has_same_outcome(const response& one, const response& other) {
  return one.failure == other.failure && one.content == other.content;
}

std::string get_message(const response& reply) {
  if (reply.failure.empty()) return {};
  const json::document body{reply.body};
  const auto found = body.root().find("message");
  return std::string{(found ? *found : body.root()["Message"]).string()};
}

bool has_same_message(const response& one, const response& other) {
  return has_same_outcome(one, other) && get_message(one) == get_message(other);
}

/// Reads every page. Only a query on the table itself has a defined order.
response read_pages(const client& db, const random_request& request) {
  const bool ordered = request.operation == "Query" && !request.members.contains("IndexName");
  const bool one_page = request.members.contains("ExclusiveStartKey");
  std::vector<std::string> parts;
  std::int64_t count = 0;
  std::int64_t scanned = 0;
  for (std::string start;;) {
    const ports::item_reply reply = db.send(request.operation, request.members + start);
    if (!reply.failure.empty()) return {reply.failure, join_parts(parts, true), reply.body};
    const json::document page{reply.body};
    if (const auto items = page.root().find("Items")) {
      for (const json::value item : items->elements()) parts.push_back(canonicalize(item));
    }
    count += page.root()["Count"].integer();
    scanned += page.root()["ScannedCount"].integer();
    const auto last = page.root().find("LastEvaluatedKey");
    if (!last || one_page) {
      return {"", fmt::format("{} of {}: {}", count, scanned, join_parts(parts, !ordered)),
              reply.body};
    }
    start = ",'ExclusiveStartKey':" + last->text();
  }
}

response send_request(const client& db, const random_request& request) {
  if (request.operation == "Query" || request.operation == "Scan") return read_pages(db, request);
  const ports::item_reply reply = db.send(request.operation, request.members);
  return {reply.failure, canonicalize(json::document{reply.body}.root()), reply.body};
}

/// Where DynamoDB Local is known to differ from the service, which the engine follows.
bool is_known_difference(const random_request& request, const response& actual,
                         const response& reference) {
  const auto request_contains = [&](const char* text) { return request.members.contains(text); };
  const auto response_contains = [&](const char* text) { return actual.body.contains(text); };
  const bool both_accept = actual.failure.empty() && reference.failure.empty();
  // It stops at a transaction's first invalid item, and gives no reason for each item.
  if (request.operation.starts_with("Transact") && !reference.failure.empty()) {
    return response_contains("Validation");
  }
  // Its transactions return an item of which nothing is projected.
  if (request.operation == "TransactGetItems") {
    return both_accept && reference.body.contains(R"("Item":{})");
  }
  // Its scans filter on attributes that a global index does not hold.
  if (request.operation == "Scan")
    return both_accept && request_contains("'Global'") && request_contains("Filter");
  // It cannot resume a query from the last key of its range, though it returns that key.
  if (request.operation == "Query") {
    return actual.failure.empty() && request_contains("ExclusiveStartKey") &&
           (request_contains("Forward':false") ||
            (response_contains(R"("ScannedCount":0)") && !reference.failure.empty()));
  }
  // It returns all of an attribute where only a part was updated.
  if (both_accept)
    return request_contains("'UPDATED_") && (request_contains("[") || request_contains(".a") ||
                                             request_contains(".b") || request_contains(".c"));
  // It checks updates of keys late or, for indexes, sometimes not at all.
  return request_contains("UpdateExpression") &&
         (response_contains("part of the key") || response_contains("Index Key") ||
          response_contains("secondary index key"));
}

unsigned get_setting(const char* variable, unsigned default_value) {
  const char* const text = std::getenv(variable);
  return text == nullptr ? default_value : static_cast<unsigned>(std::stoul(text));
}

/// dynalite does not check for these errors, and reports any other in the request instead.
bool is_unchecked_by_dynalite(const response& actual) {
  return std::ranges::any_of(
      std::array{"when choosing to get", "does not project", "only when Querying",
                 "Incorrect operand type", "must be distinct"},
      [&](const char* text) { return actual.body.contains(text); });
}

/// Each peer has its own bugs and messages, so the engine is wrong only if both differ from it
/// in the same way.
class dynalite_oracle {
 public:
  explicit dynalite_oracle(const std::string& url) : peer{url} {}

  /// Returns false if dynalite no longer holds the same items.
  bool check_response(const random_request& request, const response& actual,
                      const response& local) {
    ++request_count;
    // It accepts some invalid writes, so it is not sent those that both others refuse alike.
    if (!actual.failure.empty() && has_same_message(actual, local)) {
      ++confirmed_count;
      return true;
    }
    response reference;
    try {
      reference = send_request(peer, request);
    } catch (const error&) {
      return false;  // A few requests make it hang up.
    }
    if (has_same_message(actual, reference)) ++confirmed_count;
    EXPECT_TRUE(has_same_message(actual, local) || !has_same_message(local, reference) ||
                is_unchecked_by_dynalite(actual))
        << fmt::format("{} {}\n  engine: {}\n    both: {}", request.operation, request.members,
                       actual.get_summary(), reference.get_summary());
    const bool is_write = !protocol::find_operation(request.operation).is_read;
    return !is_write || actual.failure.empty() == reference.failure.empty();
  }

  client peer;
  int request_count = 0;
  /// Responses identical to dynalite's, or errors identical to DynamoDB Local's.
  int confirmed_count = 0;
};

class comparison {
 public:
  comparison(const client& actual, const client& reference, dynalite_oracle* oracle, unsigned seed)
      : engine_{actual},
        reference_{reference},
        oracle_{oracle},
        seed_{seed},
        requests_{seed, table_} {}

  /// Returns how many requests both accepted.
  int run_requests(int length) {
    SCOPED_TRACE(fmt::format("seed {}", seed_));
    const std::string table = "'TableName':'" + table_ + "'";
    std::vector result{&engine_, &reference_};
    if (oracle_ != nullptr) result.push_back(&oracle_->peer);
    const std::string definition = requests_.make_table_definition();
    for (const client* db : result) {
      db->call("CreateTable", definition);
      EXPECT_TRUE(
          wait_until([&] { return !db->call("DescribeTable", table).contains("CREATING"); }));
    }
    for (int sent = 1; sent <= length; ++sent) {
      if (!compare_request(requests_.make_request()) ||
          (sent % 10 == 0 && !compare_request({"Scan", table})))
        break;
    }
    for (const client* db : result) db->call("DeleteTable", table);
    return accepted_;
  }

 private:
  /// Returns whether to continue, which requires that all hold the same items.
  bool compare_request(const random_request& request) {
    // dynalite has no transactions.
    if (oracle_ != nullptr && request.operation.starts_with("Transact")) return true;
    const response actual = send_request(engine_, request);
    const response reference = send_request(reference_, request);
    const bool is_synchronized =
        oracle_ == nullptr || oracle_->check_response(request, actual, reference);
    if (has_same_outcome(actual, reference)) {
      accepted_ += actual.failure.empty() ? 1 : 0;
      return is_synchronized;
    }
    if (is_known_difference(request, actual, reference)) {
      return is_synchronized && actual.failure.empty() == reference.failure.empty();
    }
    ADD_FAILURE() << fmt::format("{} {}\n  engine: {}\n   local: {}", request.operation,
                                 request.members, actual.get_summary(), reference.get_summary());
    return false;
  }

  const client& engine_;
  const client& reference_;
  dynalite_oracle* oracle_;
  unsigned seed_;
  std::string table_ = make_unique_name("differential");
  random_requests requests_;
  int accepted_ = 0;
};

/// `batch` distinguishes runs, so that each has its own seeds.
void run_comparisons(const client& db, dynalite_oracle* oracle, unsigned batch) {
  constexpr int length = 150;
  const client local{get_server_variable("TRESTLE_DYNAMODB_URL")};
  const unsigned rounds = get_setting("TRESTLE_DIFFERENTIAL_ROUNDS", 3);
  const unsigned first = get_setting("TRESTLE_DIFFERENTIAL_SEED", 0) + batch * rounds;
  int accepted = 0;
  for (unsigned seed = first; seed < first + rounds; ++seed) {
    accepted += comparison{db, local, oracle, seed}.run_requests(length);
  }
  EXPECT_GT(accepted, rounds * length / (oracle == nullptr ? 3 : 6));
}

TEST_P(engine, responses_match_dynamodb_local) {
  run_comparisons(db, nullptr, static_cast<unsigned>(GetParam()));
}

TEST_P(engine, messages_match_dynalite_and_dynamodb_local) {
  const char* const url = std::getenv("TRESTLE_DYNALITE_URL");
  if (url == nullptr) GTEST_SKIP() << "TRESTLE_DYNALITE_URL is not set";
  dynalite_oracle dynalite{url};
  run_comparisons(db, &dynalite, static_cast<unsigned>(GetParam()) + 3);
  // The rest are its own bugs, and requests with several errors, of which each reports another.
  EXPECT_GT(dynalite.confirmed_count, dynalite.request_count * 9 / 10);
}

std::string repeat_text(std::string_view text, int count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

/// Requests on either side of a limit, or otherwise too rare to be generated at random.
std::vector<random_request> make_edge_cases(const std::string& table) {
  std::vector<random_request> result;
  const std::string key = make_key_attributes("a", "1");
  const auto add_put = [&](const std::string& extra_members, const std::string& options = {}) {
    result.push_back(
        {"PutItem", fmt::format("{},'Item':{{{},{}}}{}", table, key, extra_members, options)});
  };
  const auto add_update = [&](const std::string& options) {
    result.push_back({"UpdateItem", fmt::format("{},'Key':{{{}}},{}", table, key, options)});
  };
  const auto make_nested_map = [](int levels) {
    return repeat_text("{'M':{'a':", levels) + "{'S':'x'}" + repeat_text("}}", levels);
  };
  const auto bind_value = [](const std::string& content) {
    return "','ExpressionAttributeValues':{':v':" + content + "}";
  };
  for (const int levels : {30, 31, 32}) {
    add_put("'a':" + make_nested_map(levels));
    add_update("'UpdateExpression':'SET a.a = :v" + bind_value(make_nested_map(levels)));
    add_update("'ConditionExpression':'attribute_not_exists(z" + repeat_text(".a", levels) + ")'");
  }
  for (const char* content :
       {"{'N':'0'}", "{'N':'1.5'}", "{'N':'-120'}", "{'N':'0.001'}", "{'NULL':true}",
        "{'L':[{'BOOL':true}]}", "{'M':{'é':{'NS':['1','22']}}}"}) {
    const std::string attribute = fmt::format("'v':{}", content);
    const auto used = expressions::get_item_size(
        json::document{to_double_quotes(fmt::format("{{{},{}}}", key, attribute))}.root());
    for (const std::size_t name_length : {1U, 2U}) {
      add_put(fmt::format("{},'{}':{{'S':'{}'}}", attribute, std::string(name_length, 'x'),
                          std::string(expressions::max_item_size - used - 1, 'x')));
    }
  }
  for (const std::string& number :
       {repeat_text("9", 38), repeat_text("9", 39), repeat_text("9", 38) + "000",
        std::string{"1e-130"}, std::string{"9.9e125"}, std::string{" 1"}, std::string{".5"},
        std::string{"5."}, std::string{"+5"}, std::string{}}) {
    add_put(fmt::format("'n':{{'N':'{}'}}", number));
  }
  for (const int length : {65535, 65536}) add_put("'" + repeat_text("n", length) + "':{'S':'x'}");
  add_put("'':{'S':'x'}");
  add_put("'m':{'M':{'':{'S':'x'}}}");
  add_put("'t':{'SS':['']},'u':{'BS':['']}");
  add_put("'g':{'S':''}");
  add_put("'t':{'S':'é😀'}", ",'ReturnValues':'ALL_NEW'");
  add_put("'t':{'S':'é😀'}");
  add_update("'ConditionExpression':'size(t) = :v" + bind_value("{'N':'3'}"));
  add_update("'ExpressionAttributeNames':{'#a':'a'}");
  add_update("'UpdateExpression':'REMOVE #a','ExpressionAttributeNames':{'#a':''}");
  add_update("'UpdateExpression':'REMOVE a','ExpressionAttributeValues':{}");
  add_update("'UpdateExpression':'SET a = (:v), b = (:v + :v), c = (:v) - (:v)" +
             bind_value("{'N':'1'}"));
  add_update("'UpdateExpression':'SET a = ((:v))" + bind_value("{'N':'1'}"));
  add_update("'UpdateExpression':'SET a = if_not_exists(a, if_not_exists(b, :v))" +
             bind_value("{'N':'1'}"));
  add_update("'ConditionExpression':'NOT NOT (a) = (:v)" + bind_value("{'N':'1'}"));
  add_update("'ConditionExpression':'attribute_exists(a) = :v" + bind_value("{'BOOL':true}"));
  add_update("'ConditionExpression':'size(size(a)) = :v" + bind_value("{'N':'1'}"));
  add_update("'ConditionExpression':'Attribute_Exists(a)'");
  add_update("'UpdateExpression':'REMOVE z[99999999999]'");
  for (const int count : {100, 101}) {
    add_update("'ConditionExpression':'a IN (:v" + repeat_text(",:v", count - 1) + ")" +
               bind_value("{'N':'1'}"));
  }
  for (const int count : {100, 101}) {
    add_update("'ConditionExpression':'NOT a = :v" + repeat_text(" OR NOT a = :v", count - 1) +
               bind_value("{'N':'1'}"));
  }
  for (const int length : {65535, 65536}) {
    add_update("'UpdateExpression':'REMOVE #a','ExpressionAttributeNames':{'#a':'" +
               repeat_text("n", length) + "'}");
  }
  return result;
}

/// Each replaces one piece of a valid table definition.
std::vector<random_request> make_invalid_definitions(const std::string& valid) {
  std::vector<random_request> result;
  for (const auto& [substring, replacement] :
       std::initializer_list<std::pair<std::string_view, const char*>>{
           {"PAY_PER_REQUEST", "PROVISIONED"},
           {"'TableName':'", "'TableName':'!"},
           {"'HASH'", "'RANGE'"},
           {"'RANGE'", "'HASH'"},
           {"'s','KeyType'", "'p','KeyType'"},
           {"'g','KeyType'", "'z','KeyType'"},
           {"'g','KeyType'", "'p','KeyType'"},
           {"'AttributeType':'B'", "'AttributeType':'L'"},
           {"'by_g'", "'g'"},
           {"'ALL'", "'INCLUDE'"},
           {"'ALL'", "'INCLUDE','NonKeyAttributes':['']"},
           {"'ALL'", "'ALL','NonKeyAttributes':['a']"},
           {"Global", "Local"}}) {
    result.push_back({"CreateTable", std::string{valid}.replace(valid.find(substring),
                                                                substring.size(), replacement)});
  }
  return result;
}

TEST_P(engine, limits_match_dynamodb_local) {
  const client local{get_server_variable("TRESTLE_DYNAMODB_URL")};
  const std::string table = "'TableName':'" + make_unique_name("limits") + "'";
  const std::string valid =
      table + make_things_definition().substr(make_things_definition().find(','));
  std::vector<random_request> requests = make_invalid_definitions(valid);
  requests.push_back({"CreateTable", valid});
  std::ranges::move(make_edge_cases(table), std::back_inserter(requests));
  for (const char* enabled : {"false", "true", "true", "false"}) {
    requests.push_back(
        {"UpdateTimeToLive",
         fmt::format("{},'TimeToLiveSpecification':{{'Enabled':{},'AttributeName':'t'}}", table,
                     enabled)});
  }
  for (const char* change :
       {"", ",'GlobalSecondaryIndexUpdates':[{'Delete':{'IndexName':'absent'}}]",
        ",'GlobalSecondaryIndexUpdates':[{'Create':{'IndexName':'undefined','Projection':{'"
        "ProjectionType':'ALL'},'KeySchema':[{'AttributeName':'z','KeyType':'HASH'}]}}]"}) {
    requests.push_back({"UpdateTable", table + change});
  }
  requests.insert(requests.end(), 2, {"DeleteTable", table});
  for (const auto& [operation, members] : requests) {
    const ports::item_reply actual = db.send(operation, members);
    const ports::item_reply reference = local.send(operation, members);
    EXPECT_EQ(actual.failure, reference.failure) << members.substr(0, 300) << '\n'
                                                 << actual.body << '\n'
                                                 << reference.body;
  }
}

}  // namespace
}  // namespace trestle::testing
