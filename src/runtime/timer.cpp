#include "runtime/timer.hpp"

#include <utility>

#include "runtime/thread.hpp"

namespace trestle {

void timer_queue::run_timers() {
  for (std::unique_lock lock{mutex_}; !is_shut_down_;) {
    wakeup_time_ = timers_.empty() ? no_deadline : timers_.begin()->first;
    if (steady_clock::now() < wakeup_time_) {
      wakeup_.wait_until(lock, time_point{wakeup_time_});
      continue;
    }
    timer& expired = *timers_.begin()->second;
    expired.remove_entry();
    running_timer_ = &expired;
    lock.unlock();
    expired.callback_();
    lock.lock();
    running_timer_ = nullptr;
    callback_finished_.notify_all();
  }
}

void timer_queue::shut_down() noexcept {
  std::unique_lock lock{mutex_};
  is_shut_down_ = true;
  std::thread thread = std::move(thread_);
  lock.unlock();
  wakeup_.notify_one();
  join_thread(thread);
}

void timer::schedule_at(time_point expiry) {
  const std::scoped_lock lock{queue_.mutex_};
  remove_entry();
  if (expiry >= no_deadline || queue_.is_shut_down_) return;
  if (!queue_.thread_.joinable()) queue_.thread_ = std::thread{&timer_queue::run_timers, &queue_};
  entry_ = queue_.timers_.emplace(expiry, this);
  if (expiry < queue_.wakeup_time_) {
    queue_.wakeup_time_ = expiry;
    queue_.wakeup_.notify_one();
  }
}

void timer::cancel() noexcept {
  std::unique_lock lock{queue_.mutex_};
  queue_.callback_finished_.wait(lock, [this] { return queue_.running_timer_ != this; });
  remove_entry();
}

void timer::remove_entry() noexcept {
  if (entry_) queue_.timers_.erase(*std::exchange(entry_, std::nullopt));
}

}  // namespace trestle
