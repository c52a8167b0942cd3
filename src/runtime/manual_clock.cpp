#include "trestle/manual_clock.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "core/fail.hpp"
#include "runtime/local_notifier.hpp"
#include "runtime/runtime.hpp"

namespace trestle {

struct manual_clock::state {
  std::atomic<time_point> time;
  local_notifier subscribers{{}};
};

manual_clock::manual_clock(time_point start) : state_{std::make_shared<state>(start)} {}

manual_clock::time_point manual_clock::get_time() const noexcept { return state_->time; }

void manual_clock::advance(std::chrono::nanoseconds duration) const {
  time_point current = state_->time;
  do {
    const auto max_duration = time_point::max() - std::max(current, time_point{});
    if (duration.count() < 0 || duration > max_duration) {
      fail(errc::invalid_argument, "manual_clock::advance: duration is {} ns, and must be 0 to {}",
           duration.count(), max_duration.count());
    }
  } while (!state_->time.compare_exchange_weak(current, current + duration));
  state_->subscribers.publish_to_all();
}

std::unique_ptr<ports::notifier::subscription> runtime::subscribe_to_clock(
    std::function<void()> callback) const {
  return clock_ ? clock_->state_->subscribers.subscribe({}, std::move(callback)) : nullptr;
}

}  // namespace trestle
