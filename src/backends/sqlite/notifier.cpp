#include "backends/sqlite/notifier.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xxhash.h>

#include <climits>
#include <ctime>
#include <string>
#include <utility>

namespace trestle::sqlite {
namespace {

// std::atomic::wait does not work between processes.
void wait_while_equal(shared_page::word& word, std::uint32_t value, std::chrono::seconds duration) {
  const timespec timeout{.tv_sec = duration.count(), .tv_nsec = 0};
  syscall(SYS_futex, &word, FUTEX_WAIT, value, &timeout);
}

void increment_and_wake(shared_page::word& word) {
  ++word;
  syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX);
}

}  // namespace

futex_notifier::futex_notifier(std::shared_ptr<shared_page> page, std::chrono::milliseconds recheck)
    : page_{std::move(page)}, subscribers_{recheck} {}

futex_notifier::~futex_notifier() {
  if (listener_thread_.request_stop()) increment_and_wake(page_->notification_count);
}

std::unique_ptr<ports::notifier::subscription> futex_notifier::subscribe(
    std::string_view channel, std::function<void()> callback) {
  origin_.check_process();
  const std::size_t index = get_slot_index(channel);
  const std::scoped_lock lock{mutex_};
  if (!listener_thread_.joinable()) {
    listener_thread_ = std::jthread{[this](const std::stop_token& stop) { run_listener(stop); }};
  }
  if (!armed_slots_.contains(index)) armed_slots_.emplace(index, arm_slot(index));
  return subscribers_.subscribe(std::to_string(index), std::move(callback));
}

void futex_notifier::publish(std::string_view channel) noexcept {
  shared_page::word& slot = page_->channel_slots[get_slot_index(channel)];
  // If it is even, or changes now, each listener has yet to arm it again, and delivers after that.
  std::uint32_t value = slot.fetch_add(0);  // Unlike a load, ordered after the commit.
  if (value % 2 == 1 && slot.compare_exchange_strong(value, value + 1)) {
    increment_and_wake(page_->notification_count);
  }
}

std::size_t futex_notifier::get_slot_index(std::string_view channel) const noexcept {
  return XXH3_64bits(channel.data(), channel.size()) % page_->channel_slots.size();
}

std::uint32_t futex_notifier::arm_slot(std::size_t index) noexcept {
  return page_->channel_slots[index].fetch_or(1) | 1U;
}

void futex_notifier::run_listener(const std::stop_token& stop) {
  // The timeout covers a process that dies between changing a slot and waking the futex.
  const auto timeout = std::chrono::ceil<std::chrono::seconds>(get_recheck_interval());
  for (std::uint32_t count = page_->notification_count; !stop.stop_requested();
       count = page_->notification_count) {
    deliver_notifications();
    wait_while_equal(page_->notification_count, count, timeout);
  }
}

void futex_notifier::deliver_notifications() {
  const std::scoped_lock lock{mutex_};
  for (auto entry = armed_slots_.begin(); entry != armed_slots_.end();) {
    auto& [index, value] = *entry;
    if (page_->channel_slots[index] != value) {
      const std::string name = std::to_string(index);
      if (!subscribers_.has_subscribers(name)) {
        entry = armed_slots_.erase(entry);
        continue;
      }
      value = arm_slot(index);
      subscribers_.publish(name);
    }
    ++entry;
  }
}

}  // namespace trestle::sqlite
