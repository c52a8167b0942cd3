#include <gmock/gmock.h>

#include <array>
#include <string>

#include "support/shop_model.hpp"

namespace trestle::testing {
namespace {

/// The cursors are those that release 0.1 returned for the first two rows of each read.
void expect_cursors_resume(const char* table_name, layout format,
                           const std::array<std::string, 3>& cursors) {
  const auto shop = open("sqlite::memory:").table<order, product>(table_name, format);
  shop.create_if_missing();
  for (int number = 1; number <= 4; ++number) {
    shop.put(order{"1", number});
    shop.put(product{std::to_string(number), 1.0 * number});
  }
  const auto filtered = shop.query<order>("1").any_order().where(
      field<&order::state> == "open" && field<&order::number>.between(1, 9));
  EXPECT_EQ(filtered.resume(cursors[0]).first()->number, 3);
  EXPECT_EQ(filtered.page(2).next, cursors[0]);
  const auto merged = shop.query<product>(by_price).any_order().descending();
  EXPECT_EQ(merged.resume(cursors[1]).first()->sku, "2");
  EXPECT_EQ(shop.scan<order>().resume(cursors[2]).first()->number, 3);
}

TEST(cursor, of_release_0_1_resumes_in_the_native_layout) {
  expect_cursors_resume("native", layout::native,
                        {"3w8n7d-1g2qKiIcXeyJ2IjoxLCJuIjoxLCJvIjpbWzAsIm9yZGVyI2EyIyJdXX0",
                         "Wkhh1yJEJWXsXonreyJ2IjoxLCJuIjowLCJvIjpbWzEsInByb2R1Y3RCeVByaWNlI2EzIyIs"
                         "InByb2R1Y3QjMyMiLCJwcm9kdWN0LTEyIl1dfQ",
                         "gEm7IubSP7Ej5TNOeyJ2IjoxLCJuIjoxLCJvIjpbWzAsIm9yZGVyI2EyIyIsIjEjIl1dfQ"});
}

TEST(cursor, of_release_0_1_resumes_in_the_java_layout) {
  expect_cursors_resume(
      "java", layout::java,
      {"rG4-WegdIW3Ko2IaeyJ2IjoxLCJuIjoxLCJvIjpbWzAsIm9yZGVyOjIiXV19",
       "c3FLgwLf2prH025keyJ2IjoxLCJuIjowLCJvIjpbWzEsInByb2R1Y3RCeVByaWNlOjMuMCIs"
       "InByb2R1Y3Q6XCIzXCIiLCJzaGFyZC0zIl1dfQ",
       "6VWKohLRXtj55hSWeyJ2IjoxLCJuIjoxLCJvIjpbWzAsIm9yZGVyOjIiLCJcIjFcIiJdXX0"});
}

}  // namespace
}  // namespace trestle::testing
