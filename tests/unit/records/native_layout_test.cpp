#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "json/document.hpp"
#include "records/keys/native_key_codec.hpp"
#include "support/every_type.hpp"
#include "support/scripted_service.hpp"
#include "support/shop_model.hpp"

// What is expected here is the stored format. A change that fails these tests strands users' data.
namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

template <class... Parts>
std::string encode_key_parts(const Parts&... parts) {
  std::string text;
  (records::append_native_key_part(text, codec::typed_value{detail::type_of<Parts>(), &parts}),
   ...);
  return text;
}

template <class T>
std::string encode_item(const T& record) {
  std::string item;
  make_scripted_database([&](const ports::item_request& request) {
    item = json::document{request.body}.root()["Item"].text();
    return ports::item_reply{.body = "{}"};
  })
      .template table<T>("golden")
      .put(record);
  return canonicalize_json(item);
}

TEST(native_layout, key_parts_are_as_specified) {
  EXPECT_EQ(encode_key_parts(std::string{"Ann Lee"}, std::string{}, std::string{"#$%é\n"}),
            "Ann$20Lee##$23$24%é$0a#");
  EXPECT_EQ(encode_key_parts(0, 7, 17, UINT64_MAX), "a0#a7#b17#t18446744073709551615#");
  EXPECT_EQ(encode_key_parts(-7, -17, INT64_MIN),
            "-z2~7#-y82~17#-h0776627963145224191~9223372036854775808#");
  EXPECT_EQ(encode_key_parts(0.05, -17.5, -0.0, 0.1F), "a0.05#-y82.4~17.5#a0#a0.1#");
  EXPECT_EQ(encode_key_parts(decimal{"1.50"}, decimal{"1e25"}),
            "a1.5#z02610000000000000000000000000#");
  EXPECT_EQ(encode_key_parts(true, colour::red, bytes{std::byte{0}, std::byte{0xfe}}),
            "true#red#00fe#");
  EXPECT_EQ(encode_key_parts(timestamp{-1ns}), "1969-12-31T23:59:59.999999999Z#");
  EXPECT_EQ(encode_key_parts(full_record().reference), "123e4567-e89b-42d3-a456-426614174000#");
  EXPECT_EQ(encode_key_parts(address{"Oslo", "0171"}, percent{40}), "Oslo#0171#b40#");
}

TEST(native_layout, keys_are_as_specified) {
  EXPECT_EQ(encode_item(order{"8426", 17, "open", timestamp{1500ms}, 100}), canonicalize_json(R"({
    "pk":{"S":"8426#"}, "sk":{"S":"order#b17#"},
    "lsisk1":{"S":"orderByState#open#1970-01-01T00:00:01.500000000Z#"},
    "gsipk1":{"S":"8426#"}, "gsisk1":{"S":"bigOpenOrder#b17#"},
    "accountId":{"S":"8426"}, "number":{"N":"17"}, "state":{"S":"open"}, "total":{"N":"100"},
    "placed":{"S":"1970-01-01T00:00:01.500000000Z"}, "stops":{"L":[]}})"));
  EXPECT_EQ(encode_item(product{"tea", 2.5}), canonicalize_json(R"({
    "pk":{"S":"product-9"}, "sk":{"S":"product#tea#"},
    "gsipk1":{"S":"productByPrice-2"}, "gsisk1":{"S":"productByPrice#a2.5#"},
    "sku":{"S":"tea"}, "price":{"N":"2.5"}, "text":{"S":""}})"));
}

TEST(native_layout, attributes_are_as_specified) {
  EXPECT_EQ(encode_item(full_record()), canonicalize_json(R"({
    "pk":{"S":"full#"}, "sk":{"S":"every#"}, "id":{"S":"full"},
    "text":{"S":"q\"\\\n\u0000 é🐈"}, "flag":{"BOOL":true}, "tiny":{"N":"-128"},
    "wide":{"N":"-9223372036854775808"}, "natural":{"N":"18446744073709551615"},
    "single":{"N":"0.1"}, "real":{"N":"-1.2345678901234567e-100"},
    "exact":{"N":"1234567890123456789012345678.9012345678"}, "shade":{"S":"red"},
    "at":{"S":"1969-12-31T23:59:59.999999999Z"}, "day":{"S":"9999-12-31T00:00:00.000000000Z"},
    "reference":{"S":"123e4567-e89b-42d3-a456-426614174000"}, "blob":{"B":"AP8="},
    "nickname":{"S":""}, "maybeSet":{"L":[]}, "words":{"SS":["","b"]},
    "shades":{"SS":["red","blue"]}, "blobs":{"BS":["AQ=="]},
    "rows":{"L":[{"L":[]},{"L":[{"N":"1"},{"N":"2"}]}]},
    "bits":{"L":[{"BOOL":true},{"BOOL":false}]}, "gaps":{"L":[{"NULL":true},{"N":"1.5"}]},
    "groups":{"M":{"a.b c":{"NS":["-1","2"]},"none":{"L":[]}}},
    "byNumber":{"M":{"-3":{"L":[{"S":""},{"S":"x"}]}}},
    "root":{"M":{"label":{"S":"trunk"},
                 "children":{"L":[{"M":{"label":{"S":"leaf"},"children":{"L":[]}}}]}}},
    "share":{"N":"40"}, "shares":{"L":[{"N":"1"},{"N":"2"}]}})"));
}

/// A later part must not disturb the order either, so each value is followed by another.
template <class T>
void assert_same_order(const T& left, const T& right) {
  const int left_next = *rc::gen::inRange(-2, 3);
  const int right_next = *rc::gen::inRange(-2, 3);
  const auto values = std::tie(left, left_next) <=> std::tie(right, right_next);
  const auto texts = encode_key_parts(left, left_next) <=> encode_key_parts(right, right_next);
  RC_ASSERT((values < 0) == (texts < 0));
  RC_ASSERT((values == 0) == (texts == 0));
}

/// Few distinct characters, so that values often share a start.
std::string generate_text(const std::vector<std::string>& alphabet, std::size_t max_length) {
  std::string text;
  for (auto left = *rc::gen::inRange<std::size_t>(0, max_length + 1); left > 0; --left) {
    text += *rc::gen::elementOf(alphabet);
  }
  return text;
}

constexpr int pairs_per_case = 40;

RC_GTEST_PROP(native_layout, strings_sort_as_their_values_do, ()) {
  const std::vector<std::string> alphabet{{'\0'}, " ", "\"", "#", "$", "%",
                                          "2",    "3", "a",  "é", "🐈"};
  for (int pair = 0; pair < pairs_per_case; ++pair)
    assert_same_order(generate_text(alphabet, 4), generate_text(alphabet, 4));
}

RC_GTEST_PROP(native_layout, decimals_sort_as_their_values_do, ()) {
  const auto any = [] {
    const int exponent = *rc::gen::element(-125, -3, -1, 0, 0, 1, 22, 24, 25, 96, 99, 120);
    return decimal{generate_text({"-"}, 1) + '0' + generate_text({"0", "1", "9"}, 3) + '.' +
                   generate_text({"0", "5", "9"}, 3) + 'e' + std::to_string(exponent)};
  };
  for (int pair = 0; pair < pairs_per_case; ++pair) assert_same_order(any(), any());
}

RC_GTEST_PROP(native_layout, integers_and_times_sort_as_their_values_do,
              (std::int64_t left, std::int64_t right)) {
  assert_same_order(left, right);
  assert_same_order(left, left ^ 1);
  assert_same_order(timestamp{left * 1ns}, timestamp{right * 1ns});
  RC_ASSERT(encode_key_parts(left) == encode_key_parts(decimal{left}));
}

RC_GTEST_PROP(native_layout, doubles_sort_as_their_values_do,
              (std::int64_t one, std::int64_t other)) {
  const double left = std::ldexp(static_cast<double>(one), *rc::gen::inRange(-400, 340));
  const double right = std::ldexp(static_cast<double>(other), *rc::gen::inRange(-400, 340));
  assert_same_order(left, right);
  if (left != 0) assert_same_order(left, std::nextafter(left, 0.0));
}

RC_GTEST_PROP(native_layout, bytes_sort_as_their_values_do,
              (const std::string& left, const std::string& right)) {
  const auto as_bytes = [](const std::string& text) {
    const auto raw = std::as_bytes(std::span{text});
    return bytes{raw.begin(), raw.end()};
  };
  assert_same_order(as_bytes(left), as_bytes(right));
  assert_same_order(as_bytes(left), as_bytes(left + right));
}

}  // namespace
}  // namespace trestle::testing
