#include "backends/dynamodb/transport/service_clock.hpp"

#include <gtest/gtest.h>

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;
using std::chrono::system_clock;

TEST(service_clock, is_never_behind_a_date_that_the_service_has_sent) {
  dynamodb::service_clock clock;
  const auto date = std::chrono::ceil<std::chrono::seconds>(system_clock::now() + 500ms);
  clock.record_date(date, steady_clock::now());
  EXPECT_GE(clock.get_time() + 1ms, date);
}

}  // namespace
}  // namespace trestle::testing
