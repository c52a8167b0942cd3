#include <gtest/gtest.h>

#include <limits>

#include "support/every_type.hpp"
#include "support/fails.hpp"
#include "trestle/json.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono;

TEST(plain_json, round_trips_every_type) {
  EXPECT_EQ(from_json<every_type>(to_json(full_record())), full_record());
  EXPECT_EQ(from_json<every_type>(to_json(empty_record())), empty_record());
}

TEST(plain_json, is_what_other_languages_expect) {
  EXPECT_EQ(to_json(tree{"a\n", {{"b"}}}),
            R"({"label":"a\n","children":[{"label":"b","children":[]}]})");
  EXPECT_EQ(to_json(decimal{"1.50"}), "1.50");
  EXPECT_EQ(to_json(std::map<decimal, int>{{decimal{"1.50"}, 1}}), R"({"1.5":1})");
  EXPECT_EQ(to_json(colour::red), R"("red")");
  EXPECT_EQ(to_json(timestamp{1500ms}), R"("1970-01-01T00:00:01.500000000Z")");
  EXPECT_EQ(to_json(bytes{std::byte{0xfb}}), R"("+w==")");
  EXPECT_EQ(to_json(std::optional<int>{}), "null");
}

TEST(plain_json, reads_other_spellings) {
  EXPECT_EQ(from_json<tree>("\xef\xbb\xbf {\r\n\"children\" : [ ] , \"x\": {\"y\":[1,null]},"
                            "\"\\u006cabel\":\"\\u00e9\" }\r\n"),
            tree{"é"});
  EXPECT_EQ(from_json<int>("1e3"), 1000);
  EXPECT_EQ(from_json<timestamp>(R"("1970-01-01T01:00:00.25+01:00")"), timestamp{250ms});
}

TEST(plain_json, keeps_the_ends_of_time) {
  for (const timestamp end : {timestamp::min(), timestamp::max()}) {
    EXPECT_EQ(from_json<timestamp>(to_json(end)), end);
  }
  EXPECT_FAILS(from_json<timestamp>(R"("2300-01-01T00:00:00Z")"), invalid_data, "range");
  EXPECT_FAILS(from_json<sys_seconds>(R"("2020-01-01T00:00:00.5Z")"), invalid_data, "precise");
  EXPECT_FAILS(from_json<timestamp>(R"("2021-02-29T00:00:00Z")"), invalid_data, "not a time");
}

TEST(plain_json, names_the_field_that_does_not_fit) {
  EXPECT_FAILS(from_json<tree>(R"({"label":"a","children":[{"label":1,"children":[]}]})"),
               invalid_data, "children[0].label", "expected a string, found a number");
  EXPECT_FAILS(from_json<tree>(R"({"label":"a"})"), invalid_data, "children", "missing");
  EXPECT_FAILS(from_json<std::int8_t>("128"), invalid_data, "-128 to 127");
  EXPECT_FAILS(from_json<unsigned>("-1"), invalid_data, "0 to 4294967295");
  EXPECT_FAILS(from_json<int>("1.5"), invalid_data, "whole number");
  EXPECT_FAILS(from_json<colour>(R"("mauve")"), invalid_data, "mauve");
  EXPECT_FAILS(from_json<std::vector<percent>>("[101]"), invalid_data, "[0]", "more than");
  EXPECT_FAILS(to_json(tree{"\xff"}), invalid_argument, "label", "UTF-8");
  EXPECT_FAILS(to_json(std::numeric_limits<double>::quiet_NaN()), invalid_argument, "nan");
}

TEST(plain_json, refuses_what_is_not_one_json_value) {
  for (const char* text : {"", "[1", "[1]]", "[1],[2]", "[1]] [[2]", "[1 2]", "[nul]", "[tru]",
                           "[1,]", "[\"\\x\"]", "[1x]", "{"}) {
    EXPECT_FAILS(from_json<std::vector<std::optional<int>>>(text), invalid_data) << text;
  }
  EXPECT_FAILS(from_json<tree>("{\n\"label\": \"a\",\n\"children\": [1 2]\n}"), invalid_data,
               "line 3");
  EXPECT_FAILS(from_json<tree>(std::string(100'000, '[') + std::string(100'000, ']')), invalid_data,
               "32 levels");
}

}  // namespace
}  // namespace trestle::testing
