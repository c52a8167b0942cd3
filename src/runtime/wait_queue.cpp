#include "runtime/wait_queue.hpp"

#include <algorithm>
#include <utility>

namespace trestle {

void wait_queue::notify() noexcept {
  const std::scoped_lock lock{mutex_};
  notify_locked();
}

void wait_queue::notify_locked() noexcept {
  ++epoch_;
  if (!entries_.empty()) entries_.front()->wakeup_.notify_one();
}

void wait_queue::entry::wait(const wait_request& request) {
  const std::stop_callback on_stop{request.stop, [this] { resume(); }};
  std::unique_lock lock{queue_.mutex_};
  if (!position_) position_ = queue_.entries_.insert(queue_.entries_.end(), this);
  while (!std::exchange(is_resumed_, false)) {
    const bool is_first = queue_.entries_.front() == this;
    if (is_first && queue_.epoch_ != request.epoch) return;
    const time_point end =
        std::min({is_first ? request.poll_time : no_deadline, request.deadline, no_deadline});
    if (wakeup_.wait_until(lock, end) == std::cv_status::timeout) return;
  }
}

void wait_queue::entry::resume() noexcept {
  const std::scoped_lock lock{queue_.mutex_};
  is_resumed_ = true;
  wakeup_.notify_one();
}

void wait_queue::entry::leave_queue() noexcept {
  if (!position_) return;  // Only the owning operation writes it.
  const std::scoped_lock lock{queue_.mutex_};
  const bool was_first = queue_.entries_.front() == this;
  queue_.entries_.erase(*std::exchange(position_, std::nullopt));
  if (was_first) queue_.notify_locked();
}

}  // namespace trestle
