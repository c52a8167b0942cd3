#include "json/text.hpp"

#include <gtest/gtest.h>

#include "json/document.hpp"
#include "json/writer.hpp"
#include "support/fails.hpp"

namespace trestle::testing {
namespace {

std::string encode_string(std::string_view text) { return json::encode(text); }

TEST(json_string, escapes_only_required_characters) {
  EXPECT_EQ(encode_string(""), R"("")");
  EXPECT_EQ(encode_string(std::string_view{"\0\x1f \x7f/\"\\\b\t\n\f\r", 12}),
            "\"\\u0000\\u001f \x7f/\\\"\\\\\\b\\t\\n\\f\\r\"");
  EXPECT_EQ(encode_string("blåbær"), "\"blåbær\"");
}

TEST(json_string, escapes_at_every_offset_of_every_length) {
  for (std::size_t before = 0; before < 40; ++before) {
    for (std::size_t after = 0; after < 20; ++after) {
      const auto surround = [&](std::string_view special) {
        return std::string(before, 'a').append(special).append(after, 'z');
      };
      ASSERT_EQ(encode_string(surround("")), '"' + surround("") + '"');
      ASSERT_EQ(encode_string(surround("\"")), '"' + surround("\\\"") + '"');
      ASSERT_EQ(encode_string(surround("\x01")), '"' + surround("\\u0001") + '"');
      ASSERT_EQ(encode_string(surround("€")), '"' + surround("€") + '"');
      EXPECT_FAILS(encode_string(surround("\xff")), invalid_argument, "UTF-8");
    }
  }
}

TEST(json_document, reads_every_kind_of_value_and_writes_it_back) {
  const std::string text =
      R"({"a":[[],{},[1,[2]],null],"":{"b":true},"c":-1,"d":18446744073709551615,"e":1.0,"f":"\n"})";
  const json::document parsed{text};
  const json::value root = parsed.root();
  EXPECT_EQ(root.text(), text);
  EXPECT_EQ(root.size(), 6);
  EXPECT_EQ(root["a"].size(), 4);
  EXPECT_TRUE(root[""].first_member().value.boolean());
  EXPECT_EQ(root["c"].integer(), -1);
  EXPECT_EQ(root["c"].number(), -1.0);
  EXPECT_FALSE(root.find("b"));
  EXPECT_FAILS(root["d"].integer(), invalid_data, "expected a JSON integer");
  EXPECT_FAILS(root["e"].string(), invalid_data, "expected a JSON string");
  EXPECT_FAILS(root["f"].size(), invalid_data, "expected a JSON array or object");
}

TEST(json_document, holds_the_densest_texts) {
  for (const char* text : {"0", "[0]", "[0,0,0]", "[[[]]]", R"({"":0})"}) {
    EXPECT_EQ(json::document{text}.root().text(), text);
  }
}

}  // namespace
}  // namespace trestle::testing
