#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "protocol/expressions/item_size.hpp"
#include "protocol/expressions/preview.hpp"
#include "support/fails.hpp"

namespace trestle::expressions {
namespace {

constexpr placeholders bindings{
    R"({"#name":"name","#dotted":"a.b"})",
    R"({":one":{"N":"1.0"},":ten":{"N":"1e1"},":tenth":{"N":"0.1"},":huge":{"N":"9e125"},
        ":a":{"S":"a"},":N":{"S":"N"},":as":{"SS":["a"]},":cb":{"SS":["c","b"]},
        ":list":{"L":[{"S":"z"}]},":map":{"M":{"y":{"N":"2"},"x":{"N":"1"}}}})"};

bool evaluate_condition(std::string_view condition) {
  const json::document item{R"({"n":{"N":"9"},"name":{"S":"ada"},"a.b":{"N":"1"},
      "tags":{"SS":["a","b"]},"l":{"L":[{"N":"1"},{"M":{"x":{"S":"a"}}}]},
      "m":{"M":{"x":{"N":"1"},"y":{"N":"2"}}}})"};
  return is_condition_met(item.root(), condition, bindings);
}

std::string apply_update(std::string_view item, std::string_view update) {
  return compute_updated_item(json::document{item}.root(), update, bindings);
}

std::size_t get_encoded_size(const std::string& content) {
  return get_item_size(json::document{R"({"a":)" + content + "}"}.root()) - 1;
}

std::string repeat_text(std::string_view text, int count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

TEST(condition, follows_dynamodb) {
  for (const char* condition :
       {"n < :ten", "n between :one and :ten", "#dotted = :one", "l[1].x = :a", "m = :map",
        "absent <> :one", "n <> :a", "contains(tags, :a)", "contains(l, :one)", "(n) > :one",
        "begins_with(#name, :a)", "size(l[1]) IN (:ten, :one)", "attribute_type(n, :N)",
        "n > :one OR n = :one AND n = :ten", "NOT n = :one AND attribute_not_exists(l[2])"}) {
    EXPECT_TRUE(evaluate_condition(condition)) << condition;
  }
  for (const char* condition :
       {"absent < :one", "absent = missed", "n > :a", "n <= :a", "size(n) >= :one", "tags = :as",
        "attribute_exists(tags[0])", "(n > :one OR n = :one) AND n = :ten", "contains(m, :one)"}) {
    EXPECT_FALSE(evaluate_condition(condition)) << condition;
  }
}

TEST(condition, is_refused_with_dynamodbs_message) {
  for (const auto& refused : std::initializer_list<std::pair<const char*, const char*>>{
           {"", "can not be empty"},
           {"n = = :one", R"(Syntax error; token: "=", near: "= = :one")"},
           {"n =", R"(token: "<EOF>", near: "=")"},
           {"n", "Syntax error"},
           {"((n = :one))", "redundant parentheses"},
           {"Name = :a", "reserved keyword: Name"},
           {"#x = :a", "attribute name: #x"},
           {"n = :x", "attribute value: :x"},
           {"n = n", "must be distinct"},
           {"size(n)", "not allowed to be used this way"},
           {"frob(n)", "Invalid function name"},
           {"contains(n)", "number of operands: 1"},
           {"begins_with(n, :one)", "operand type: N"},
           {"attribute_exists(:a)", "requires a document path"},
           {"n BETWEEN :ten AND :one", "upper bound to be greater"}}) {
    EXPECT_FAILS(evaluate_condition(refused.first), invalid_argument, "ConditionExpression",
                 refused.second);
  }
}

TEST(condition, is_bounded) {
  EXPECT_FAILS(evaluate_condition(repeat_text("(", 4000)), invalid_argument, "nesting");
  EXPECT_FAILS(evaluate_condition(repeat_text("NOT ", 1000)), invalid_argument, "nesting");
  EXPECT_FAILS(evaluate_condition("n = :one" + repeat_text(" ", 4089)), invalid_argument,
               "size: 4097");
  EXPECT_FALSE(evaluate_condition("n IN (:a" + repeat_text(",:a", 99) + ")"));
  EXPECT_FAILS(evaluate_condition("n IN (:a" + repeat_text(",:a", 100) + ")"), invalid_argument,
               "too many");
}

TEST(update, operands_refer_to_the_original_item) {
  EXPECT_EQ(apply_update(R"({"a":{"N":"1"},"b":{"N":"2"}})", "SET a = b, b = a"),
            R"({"a":{"N":"2"},"b":{"N":"1"}})");
  EXPECT_EQ(apply_update(R"({"l":{"L":[{"N":"0"},{"N":"1"},{"N":"2"}]}})",
                         "REMOVE l[0], l[1], l[3] SET l[9] = :a, l[7] = :ten"),
            R"({"l":{"L":[{"N":"2"},{"N":"10"},{"S":"a"}]}})");
}

TEST(update, is_exact) {
  EXPECT_EQ(apply_update(R"({"n":{"N":"0.2"}})", "ADD n :tenth"), R"({"n":{"N":"0.3"}})");
  EXPECT_EQ(apply_update("{}", "SET n = if_not_exists(n, :one) - :one"), R"({"n":{"N":"0"}})");
  EXPECT_FAILS(apply_update("{}", "SET n = :huge + :one"), invalid_argument,
               "38 significant digits");
  EXPECT_FAILS(apply_update("{}", "SET n = :huge + :huge"), invalid_argument, "Number overflow");
}

TEST(update, merges_sets_and_drops_an_empty_one) {
  EXPECT_EQ(apply_update(R"({"s":{"SS":["b","a"]}})", "ADD s :cb"),
            R"({"s":{"SS":["a","b","c"]}})");
  EXPECT_EQ(apply_update(R"({"s":{"SS":["a"]}})", "DELETE s :as, t :as"), "{}");
}

TEST(update, is_refused_with_dynamodbs_message) {
  for (const auto& refused : std::initializer_list<std::pair<const char*, const char*>>{
           {"SET a.b = :a REMOVE a", "overlap with each other"},
           {"REMOVE a.b, a[0]", "path one: [a, b], path two: [a, [0]]"},
           {"SET a = :a SET b = :a", "only be used once"},
           {"SET a = :one + :one + :one", "Syntax error"},
           {"SET a = size(b)", "not allowed in an update"},
           {"ADD a :a", "operand type: STRING"},
           {"SET a = b", "does not exist in the item"},
           {"SET a.b = :a", "invalid for update"},
           {"SET s = list_append(s, :list)", "incorrect data type"}}) {
    EXPECT_FAILS(apply_update(R"({"s":{"S":""}})", refused.first), invalid_argument,
                 refused.second);
  }
}

TEST(update, names_the_attributes_that_it_writes) {
  EXPECT_THAT(get_updated_attributes("SET m.x = n, m.y = :a REMOVE #name", bindings),
              ::testing::ElementsAre("m", "name"));
}

TEST(item_size, follows_dynamodb) {
  EXPECT_EQ(get_encoded_size(R"({"S":"é"})"), 2);
  EXPECT_EQ(get_encoded_size(R"({"B":"AAAA"})"), 3);
  EXPECT_EQ(get_encoded_size(R"({"N":"0"})"), 1);
  EXPECT_EQ(get_encoded_size(R"({"N":"12000000"})"), 2);
  EXPECT_EQ(get_encoded_size(R"({"N":"1.2"})"), 3);
  EXPECT_EQ(get_encoded_size(R"({"N":"-123"})"), 4);
  EXPECT_EQ(get_encoded_size(R"({"L":[{"NULL":true},{"M":{"ab":{"BOOL":true}}}]})"), 13);
}

TEST(value, is_refused_when_invalid) {
  EXPECT_FAILS(get_encoded_size(R"({"N":"1e-131"})"), invalid_argument, "Number underflow");
  EXPECT_FAILS(get_encoded_size(R"({"N":"digits"})"), invalid_argument, "cannot be converted");
  EXPECT_FAILS(get_encoded_size(R"({"NS":["1","1.0"]})"), invalid_argument, "duplicates");
  EXPECT_FAILS(get_encoded_size(R"({"SS":[]})"), invalid_argument, "may not be empty");
  EXPECT_FAILS(get_encoded_size(R"({"S":"a","N":"1"})"), invalid_argument, "more than one");
  EXPECT_FAILS(get_encoded_size(repeat_text(R"({"L":[)", 33) + repeat_text("]}", 33)),
               invalid_argument, "Nesting");
}

}  // namespace
}  // namespace trestle::expressions
