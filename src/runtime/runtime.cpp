#include "runtime/runtime.hpp"

#include <utility>

namespace trestle {

std::shared_ptr<runtime> runtime::create(std::optional<manual_clock> clock) {
  return make_process_bound<runtime>(std::move(clock));
}

runtime::runtime(std::optional<manual_clock> clock) : clock_{std::move(clock)} {}

runtime::~runtime() = default;

}  // namespace trestle
