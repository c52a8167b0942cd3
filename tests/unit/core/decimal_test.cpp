#include "trestle/decimal.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "support/fails.hpp"
#include "trestle/uuid.hpp"

namespace trestle {
namespace {

std::string printed(std::string_view text) { return decimal{text}.to_string(); }

TEST(decimal, prints_as_it_was_written_without_an_exponent) {
  EXPECT_EQ(printed("1.50"), "1.50");
  EXPECT_EQ(printed("+001.5E+3"), "1500");
  EXPECT_EQ(printed("-.25e-2"), "-0.0025");
  EXPECT_EQ(printed("-0.00"), "0.00");
  EXPECT_EQ(decimal{"1.50"}.normalized().to_string(), "1.5");
  EXPECT_EQ(decimal{INT64_MIN}.to_string(), "-9223372036854775808");
  EXPECT_EQ(decimal::from_double(0.1).to_string(), "0.1");
  EXPECT_EQ(decimal{"0.1"}.to_double(), 0.1);
}

TEST(decimal, holds_exactly_dynamodbs_range) {
  const std::string nines(38, '9');
  EXPECT_EQ(printed(nines + "000"), nines + "000");
  EXPECT_LT(decimal{"1e-130"}, decimal{"9.9e125"});
  EXPECT_EQ(decimal{"0e999999999999999999999"}, 0);
  EXPECT_FAILS(decimal{nines + "9"}, invalid_argument, "38");
  EXPECT_FAILS(decimal{"1e126"}, invalid_argument, "1E+126");
  EXPECT_FAILS(decimal{"1e-131"}, invalid_argument, "1E-130");
  EXPECT_FAILS(decimal::from_double(std::nan("")), invalid_argument, "nan");
  for (const char* text : {"", "-", ".", "1e", "1.2.3", " 1", "1,5", "0x10", "1e1.5"}) {
    EXPECT_FAILS(decimal{text}, invalid_argument, "not a number") << text;
  }
}

TEST(decimal, never_rounds) {
  EXPECT_EQ(decimal{"0.1"} + decimal{"0.2"}, decimal{"0.3"});
  EXPECT_EQ(decimal{"1e38"} - 1, decimal{std::string(38, '9')});
  EXPECT_EQ(decimal{"1267650600228229401496703205376"} * decimal{"931322574615478515625"},
            decimal{"1180591620717411303424e30"});
  EXPECT_FAILS(decimal{"1e38"} + 1, invalid_argument, "38");
  EXPECT_FAILS(decimal{UINT64_MAX} * UINT64_MAX, invalid_argument, "38");
}

RC_GTEST_PROP(decimal, agrees_with_integer_arithmetic, (std::int32_t one, std::int32_t other)) {
  const auto scaled = [](std::int64_t value, int places) {
    return decimal{std::to_string(value) + "e-" + std::to_string(places)};
  };
  const decimal left = scaled(one, 1);
  const decimal right = scaled(other, 3);
  const std::int64_t aligned = std::int64_t{one} * 100;
  RC_ASSERT(left + right == scaled(aligned + other, 3));
  RC_ASSERT(left - right == scaled(aligned - other, 3));
  RC_ASSERT(left * right == scaled(std::int64_t{one} * other, 4));
  RC_ASSERT((left < right) == (aligned < other));
}

TEST(uuid, round_trips_and_refuses_other_text) {
  const uuid id = uuid::random();
  EXPECT_EQ(uuid::parse(id.to_string()), id);
  EXPECT_EQ(id.to_string()[14], '4');
  EXPECT_NE(uuid::random(), id);
  EXPECT_EQ(uuid::parse("123E4567-E89B-42D3-A456-426614174000").octets[1], 0x3e);
  EXPECT_FAILS(uuid::parse("123e4567-e89b-42d3-a456-42661417400g"), invalid_argument, "UUID");
  EXPECT_FAILS(uuid::parse("123e4567e89b42d3a456426614174000"), invalid_argument, "UUID");
}

}  // namespace
}  // namespace trestle
