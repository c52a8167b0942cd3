#include "runtime/sleep.hpp"

#include <condition_variable>
#include <mutex>

namespace trestle {

bool sleep_for(const ports::call_context& context, std::chrono::duration<double> duration) {
  const time_point end = make_deadline(duration);
  if (end > context.deadline) return false;
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any{}.wait_until(lock, context.stop, end, [] { return false; });
  return !context.stop.stop_requested();
}

}  // namespace trestle
