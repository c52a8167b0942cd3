#include <gtest/gtest.h>

#include "fuzz/target.hpp"
#include "trestle/error.hpp"

namespace trestle::fuzz {
namespace {

TEST(fuzz_targets, accept_and_refuse_their_known_inputs) {
  for (const target& candidate : get_all_targets()) {
    for (const std::string_view input : candidate.accepted)
      EXPECT_NO_THROW(candidate.run(input)) << candidate.name << ": " << input;
    for (const std::string_view input : candidate.refused)
      EXPECT_THROW(candidate.run(input), error) << candidate.name << ": " << input;
  }
}

}  // namespace
}  // namespace trestle::fuzz
