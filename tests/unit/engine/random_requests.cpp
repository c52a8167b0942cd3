#include "random_requests.hpp"

#include <fmt/format.h>

#include <utility>

// The order in which a compiler evaluates arguments may change what a seed gives, and nothing else.
namespace trestle::testing {

random_requests::random_requests(std::uint32_t seed, std::string table)
    : random_{seed},
      table_{"'TableName':'" + std::move(table) + "'"},
      has_sort_key_{!has_chance_one_in(5)} {
  for (const char name : {'p', 's', 'g', 'r', 'q'}) key_types_[name] = pick_one({"S", "N", "B"});
}

std::string random_requests::pick_one(std::initializer_list<std::string_view> choices) {
  return std::string{choices.begin()[pick_index(choices.size())]};
}

std::string random_requests::make_list(std::size_t max_count,
                                       std::string (random_requests::*make_element)()) {
  std::string result = (this->*make_element)();
  for (std::size_t extra_members = pick_index(max_count); extra_members > 0; --extra_members)
    result += "," + (this->*make_element)();
  return result;
}

std::string random_requests::make_optional_member(std::string_view member,
                                                  std::initializer_list<std::string_view> choices) {
  return has_chance_one_in(2) ? fmt::format(",'{}':{}", member, pick_one(choices)) : "";
}

std::string random_requests::make_table_definition() {
  std::string defined;
  for (const char name : std::string_view{has_sort_key_ ? "pgrsq" : "pgr"}) {
    defined += fmt::format("{}{{'AttributeName':'{}','AttributeType':'{}'}}",
                           defined.empty() ? "" : ",", name, key_types_[name]);
  }
  const auto keys = [](char partition, char sort) {
    return fmt::format(
        "'KeySchema':[{{'AttributeName':'{}','KeyType':'HASH'}}{}]", partition,
        sort ? fmt::format(",{{'AttributeName':'{}','KeyType':'RANGE'}}", sort) : "");
  };
  const auto index = [&](std::string_view scope, char partition, char sort) {
    return fmt::format(
        ",'{0}SecondaryIndexes':[{{'IndexName':'{0}',{1},'Projection':{{'ProjectionType':{2}}}}}]",
        scope, keys(partition, sort),
        pick_one({"'ALL'", "'KEYS_ONLY'", "'INCLUDE','NonKeyAttributes':['a','n']"}));
  };
  return fmt::format("{},'BillingMode':'PAY_PER_REQUEST','AttributeDefinitions':[{}],{}{}{}",
                     table_, defined, keys('p', has_sort_key_ ? 's' : '\0'),
                     index("Global", 'g', 'r'), has_sort_key_ ? index("Local", 'p', 'q') : "");
}

std::string random_requests::make_scalar(std::string_view type) {
  if (type == "S") return pick_one({"'a'", "'ab'", "'b'", "'a\\u0000'", "'é'", "'N'"});
  if (type == "B") return pick_one({"'AA=='", "'AAA='", "'AQ=='", "'/w=='", "'//8='", "'YQ=='"});
  return pick_one({"'0'", "'1'", "'2'", "'-1'", "'-1.5'", "'10'", "'0.25'"});
}

std::string random_requests::make_content(std::string_view type, int depth) {
  if (type == "BOOL") return pick_one({"true", "false"});
  if (type == "NULL") return "true";
  if (type == "M") {
    return fmt::format("{{'a':{}{}}}", make_value(depth + 1),
                       has_chance_one_in(2) ? ",'b':" + make_value(depth + 1) : "");
  }
  if (type == "L") {
    std::string elements;
    for (std::size_t extra_members = pick_index(4); extra_members > 0; --extra_members) {
      elements += (elements.empty() ? "" : ",") + make_value(depth + 1);
    }
    return '[' + elements + ']';
  }
  if (type.size() == 1) return make_scalar(type);
  const std::string first = make_scalar(type.substr(0, 1));
  const std::string second = make_scalar(type.substr(0, 1));
  return fmt::format("[{}{}]", first, first == second ? "" : "," + second);
}

std::string random_requests::make_value(int depth) {
  if (has_chance_one_in(150)) {
    return pick_one({"{}", "{'SS':[]}", "{'NS':['1','1']}", "{'N':'x'}", "{'N':'1e126'}",
                     "{'S':''}", "{'NULL':false}", "{'S':'a','N':'1'}", "{'N':'1e-131'}",
                     "{'B':''}"});
  }
  const std::string type =
      depth > 1 ? pick_one({"S", "N"})
                : pick_one({"S", "S", "N", "N", "B", "BOOL", "NULL", "SS", "NS", "BS", "L", "M"});
  return fmt::format("{{'{}':{}}}", type, make_content(type, depth));
}

std::string random_requests::make_key_value(char attribute) {
  if (has_chance_one_in(80)) return has_chance_one_in(2) ? make_value() : "{'S':''}";
  const std::string& type = key_types_[attribute];
  if ((attribute == 'p' && has_sort_key_) || attribute == 'g') {
    return fmt::format("{{'{}':'{}'}}", type, pick_one({"1111", "2222"}));
  }
  return fmt::format("{{'{}':{}}}", type, make_scalar(type));
}

std::string random_requests::make_key() {
  const bool with_sort_key = has_sort_key_ != has_chance_one_in(80);
  return fmt::format("{{'p':{}{}}}", make_key_value('p'),
                     with_sort_key ? ",'s':" + make_key_value('s') : "");
}

std::string random_requests::make_item() {
  std::string text = make_key();
  text.pop_back();
  for (const char name : {'g', 'r', 'q'}) {
    if (!has_chance_one_in(5)) text += fmt::format(",'{}':{}", name, make_key_value(name));
  }
  for (const auto& [name, type] : {std::pair{"n", "N"}, {"l", "L"}, {"m", "M"}, {"t", "SS"}}) {
    if (!has_chance_one_in(6))
      text += fmt::format(",'{}':{{'{}':{}}}", name, type, make_content(type, 0));
  }
  return fmt::format("{},'a':{}}}", text, make_value());
}

std::string random_requests::make_path() {
  if (has_chance_one_in(40))
    return pick_one({"p", "s", "name", "#undefined", "a.", "l[-1]", "_a", "l[01]"});
  if (has_chance_one_in(10)) {
    names_["#n"] = pick_one({"'n'", "'name'", "'m.a'"});
    return "#n";
  }
  return pick_one({"a", "b", "n", "l", "m", "t", "l[0]", "l[1]", "l[2]", "l[7]", "m.a", "m.b",
                   "m.c", "a.a", "a[0]", "m.a.a", "l[0].a"});
}

std::string random_requests::bind_value(std::string value) {
  std::string name = fmt::format(":v{}", values_.size());
  values_[name] = std::move(value);
  return name;
}

std::string random_requests::make_operand() {
  if (has_chance_one_in(4)) return make_path();
  return has_chance_one_in(8) ? "size(" + make_path() + ")" : bind_value(make_value());
}

std::string random_requests::make_comparison() {
  const std::string left = has_chance_one_in(8) ? make_operand() : make_path();
  const auto ordered = [&](const std::string& type) {
    return has_chance_one_in(6) ? make_operand()
                                : bind_value(fmt::format("{{'{}':{}}}", type, make_scalar(type)));
  };
  const std::string type = pick_one({"S", "N", "N", "B"});
  switch (pick_index(9)) {
    case 0: return fmt::format("attribute_{}({})", pick_one({"exists", "not_exists"}), left);
    case 1: return fmt::format("{} BETWEEN {} AND {}", left, ordered(type), ordered(type));
    case 2: return fmt::format("{} in ({})", left, make_list(3, &random_requests::make_operand));
    case 3: return fmt::format("begins_with({}, {})", left, ordered(pick_one({"S", "B"})));
    case 4: return fmt::format("contains({}, {})", left, ordered(type));
    case 5:
      return fmt::format(
          "attribute_type({}, {})", left,
          bind_value("{'S':'" + pick_one({"S", "N", "L", "M", "SS", "NULL", "X"}) + "'}"));
    case 6: return fmt::format("{} {} {}", left, pick_one({"=", "<>"}), make_operand());
    case 7:
      return fmt::format("size({}) {} {}", make_path(), pick_one({"=", "<>", ">"}), ordered("N"));
    default: return fmt::format("{} {} {}", left, pick_one({"<", "<=", ">", ">="}), ordered(type));
  }
}

std::string random_requests::make_condition(int depth) {
  if (depth > 2 || !has_chance_one_in(3)) return make_comparison();
  if (has_chance_one_in(3))
    return has_chance_one_in(2) ? "NOT " + make_condition(depth + 1)
                                : '(' + make_condition(depth + 1) + ')';
  return fmt::format("{} {} {}", make_condition(depth + 1), pick_one({"AND", "or"}),
                     make_condition(depth + 1));
}

std::string random_requests::make_assignment() {
  const auto of_type = [&](std::string_view type, std::string_view usual_path) {
    if (has_chance_one_in(8)) return make_operand();
    const std::string literal = fmt::format("{{'{}':{}}}", type, make_content(type, 0));
    if (has_chance_one_in(4))
      return fmt::format("if_not_exists({}, {})", usual_path, bind_value(literal));
    return has_chance_one_in(2) ? std::string{usual_path} : bind_value(literal);
  };
  const char index_key = "grq"[pick_index(3)];
  switch (pick_index(6)) {
    case 0:
      return fmt::format("n = {} {} {}", of_type("N", "n"), pick_one({"+", "-"}),
                         of_type("N", "n"));
    case 1: return fmt::format("l = list_append({}, {})", of_type("L", "l"), of_type("L", "l"));
    case 2: return fmt::format("{} = {}", index_key, bind_value(make_key_value(index_key)));
    default: return make_path() + " = " + make_operand();
  }
}

std::string random_requests::make_update() {
  const auto action = [&](std::string_view type, std::string_view usual_path) {
    return fmt::format(
        "{} {}", has_chance_one_in(4) ? make_path() : usual_path,
        bind_value(has_chance_one_in(8) ? make_value()
                                        : fmt::format("{{'{}':{}}}", type, make_content(type, 0))));
  };
  std::string text;
  while (text.empty()) {
    if (has_chance_one_in(2)) text += " SET " + make_list(2, &random_requests::make_assignment);
    if (has_chance_one_in(4))
      text += " REMOVE " + (has_chance_one_in(5) ? "g" : make_list(2, &random_requests::make_path));
    if (has_chance_one_in(5))
      text += " ADD " + (has_chance_one_in(2) ? action("N", "n") : action("SS", "t"));
    if (has_chance_one_in(6)) text += " delete " + action("SS", "t");
  }
  return text;
}

std::string random_requests::make_key_condition(char partition, char sort) {
  std::string text = fmt::format("{} {} {}", partition, has_chance_one_in(40) ? "<" : "=",
                                 bind_value(make_key_value(partition)));
  if (has_chance_one_in(3) || (sort == 's' && !has_sort_key_ && !has_chance_one_in(10)))
    return text;
  text += has_chance_one_in(40) ? " OR " : " AND ";
  const std::string bound = bind_value(make_key_value(sort));
  switch (pick_index(7)) {
    case 0: return fmt::format("{}begins_with({}, {})", text, sort, bound);
    case 1:
      return fmt::format("{}{} BETWEEN {} AND {}", text, sort, bound,
                         bind_value(make_key_value(sort)));
    case 2: return fmt::format("{}({} {} {})", text, bound, pick_one({"<", ">=", "<>"}), sort);
    default:
      return fmt::format("{}{} {} {}", text, sort, pick_one({"=", "<", "<=", ">", ">="}), bound);
  }
}

std::string random_requests::make_expression(std::string_view parameter, std::string text) {
  if (has_chance_one_in(50)) text.erase(pick_index(text.size()), 1);
  return fmt::format(",'{}Expression':'{}'", parameter, text);
}

std::string random_requests::make_projection() {
  return has_chance_one_in(3)
             ? make_expression("Projection", make_list(3, &random_requests::make_path))
             : "";
}

std::string random_requests::make_placeholders() {
  if (has_chance_one_in(100)) names_["#unused"] = "'a'";
  std::string text;
  for (auto* const defined : {&names_, &values_}) {
    std::string members;
    for (const auto& [name, replacement] : std::exchange(*defined, {})) {
      members += fmt::format("{}'{}':{}", members.empty() ? "" : ",", name, replacement);
    }
    if (members.empty()) continue;
    text += fmt::format(",'ExpressionAttribute{}':{{{}}}", defined == &names_ ? "Names" : "Values",
                        members);
  }
  return text;
}

std::string random_requests::make_write(std::string_view kind) {
  std::string text = table_ + (kind == "Put" ? ",'Item':" + make_item() : ",'Key':" + make_key());
  if (kind == "Update") text += make_expression("Update", make_update());
  if (kind == "ConditionCheck" || has_chance_one_in(4))
    text += make_expression("Condition", make_condition());
  return text + make_placeholders();
}

std::string random_requests::make_get() {
  const std::string text = table_ + ",'Key':" + make_key() + make_projection();
  return text + make_placeholders();
}

std::string random_requests::make_page(bool is_query) {
  std::string text = table_;
  const std::string index = pick_one({"", "", "Global", "Local"});
  if (!index.empty()) text += ",'IndexName':'" + index + "'";
  if (is_query) {
    const char sort = index == "Global" ? 'r' : (index.empty() ? 's' : 'q');
    text +=
        make_expression("KeyCondition", make_key_condition(index == "Global" ? 'g' : 'p', sort));
    text += make_optional_member("ScanIndexForward", {"true", "false"});
    if (index.empty() && has_sort_key_ && has_chance_one_in(8))
      text += ",'ExclusiveStartKey':" + make_key();
  }
  if (has_chance_one_in(2)) text += make_expression("Filter", make_condition());
  if (has_chance_one_in(4)) {
    text += make_optional_member("Select", {"'COUNT'", "'ALL_ATTRIBUTES'",
                                            "'ALL_PROJECTED_ATTRIBUTES'", "'SPECIFIC_ATTRIBUTES'"});
  }
  if (has_chance_one_in(5)) text += make_optional_member("ConsistentRead", {"true", "false"});
  text += make_optional_member("Limit", {"1", "2", "3", "5"}) + make_projection();
  return text + make_placeholders();
}

std::string random_requests::make_batch_element() {
  return has_chance_one_in(5) ? "{'DeleteRequest':{'Key':" + make_key() + "}}"
                              : "{'PutRequest':{'Item':" + make_item() + "}}";
}

std::string random_requests::make_transaction_write() {
  const std::string kind = pick_one({"Put", "Put", "Update", "Delete", "ConditionCheck"});
  return fmt::format(
      "{{'{}':{{{}{}}}}}", kind, make_write(kind),
      make_optional_member("ReturnValuesOnConditionCheckFailure", {"'ALL_OLD'", "'NONE'"}));
}

std::string random_requests::make_transaction_get() { return "{'Get':{" + make_get() + "}}"; }

random_request random_requests::make_request() {
  const std::string operation =
      pick_one({"PutItem", "PutItem", "PutItem", "UpdateItem", "UpdateItem", "UpdateItem",
                "DeleteItem", "GetItem", "Query", "Query", "Query", "Scan", "BatchWriteItem",
                "BatchGetItem", "TransactWriteItems", "TransactGetItems"});
  const std::string label = table_.substr(table_.find(':') + 1);
  std::string members;
  if (operation == "UpdateItem") {
    members = make_write("Update") +
              make_optional_member("ReturnValues",
                                   {"'ALL_OLD'", "'ALL_NEW'", "'UPDATED_OLD'", "'UPDATED_NEW'"});
  } else if (operation == "PutItem" || operation == "DeleteItem") {
    members = make_write(operation.substr(0, operation.size() - 4)) +
              make_optional_member("ReturnValues", {"'ALL_OLD'", "'NONE'"});
  } else if (operation == "GetItem") {
    members = make_get();
  } else if (operation == "Query" || operation == "Scan") {
    members = make_page(operation == "Query");
  } else if (operation == "BatchWriteItem") {
    members = fmt::format("'RequestItems':{{{}:[{}]}}", label,
                          make_list(3, &random_requests::make_batch_element));
  } else if (operation == "BatchGetItem") {
    members = fmt::format("'RequestItems':{{{}:{{'Keys':[{}]}}}}", label,
                          make_list(3, &random_requests::make_key));
  } else {
    members = fmt::format(
        "'TransactItems':[{}]",
        make_list(3, operation == "TransactGetItems" ? &random_requests::make_transaction_get
                                                     : &random_requests::make_transaction_write));
  }
  return {operation, members};
}

}  // namespace trestle::testing
