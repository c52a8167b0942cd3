#include "core/fail.hpp"

#include <fmt/format.h>

namespace trestle {

void fail_outcome_unknown(std::string_view cause) {
  throw outcome_unknown{fmt::format("the write may or may not have been applied: {}", cause)};
}

std::string quote_excerpt(std::string_view text) {
  constexpr std::size_t max_size = 80;
  return fmt::format("{:?}{}", text.substr(0, max_size), text.size() > max_size ? "..." : "");
}

}  // namespace trestle
