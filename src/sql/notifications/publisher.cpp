#include "sql/notifications/publisher.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <set>
#include <utility>

#include "core/backoff.hpp"
#include "core/transient.hpp"

namespace trestle::sql {
namespace {

using namespace std::chrono_literals;

// A channel's first notification is sent at once, and the next after one of these intervals.
constexpr auto debounce_interval_with_listeners = 1ms;
constexpr auto debounce_interval_without_listeners = 10ms;
/// How long an unresponsive server can delay closing the database.
constexpr auto flush_timeout = 5s;

}  // namespace

/// The publishers that `exit` must flush, since it destroys no local variable.
struct notification_publisher::registry {
  std::mutex mutex;  // Guards `publishers`.
  std::set<notification_publisher*> publishers;
};

notification_publisher::registry& notification_publisher::get_registry() {
  // Never destroyed, because a static database may outlive it. The handler is registered after the
  // client library is initialized, and so runs before that library's own handlers.
  static registry* const instance = [] {
    std::atexit([] {
      const std::scoped_lock lock{get_registry().mutex};
      for (notification_publisher* publisher : get_registry().publishers) {
        if (!publisher->origin_.is_inherited()) publisher->flush_and_close();
      }
    });
    return new registry;
  }();
  return *instance;
}

notification_publisher::notification_publisher(const std::shared_ptr<runtime>& owner,
                                               notification_transport& transport,
                                               std::function<void(std::string_view)> on_failure)
    : transport_{transport},
      on_failure_{std::move(on_failure)},
      task_{owner, owner->get_background_executor(),
            [this](const std::stop_token& stop) { return run_step(stop); }} {
  const std::scoped_lock lock{get_registry().mutex};
  get_registry().publishers.insert(this);
}

notification_publisher::~notification_publisher() {
  {
    const std::scoped_lock lock{get_registry().mutex};
    get_registry().publishers.erase(this);
  }
  flush_and_close();
}

void notification_publisher::publish(channel_id channel) noexcept try {
  if (origin_.is_inherited()) return;
  std::unique_lock lock{mutex_};
  if (is_closed_ || !pending_channels_.insert(channel).second) return;
  const time_point send_time = get_send_time(channel);
  lock.unlock();
  task_.schedule_by(send_time);
} catch (const std::exception&) {
  return;  // Out of memory or threads. The listeners poll at their recheck interval.
}

void notification_publisher::publish_early(channel_id channel) noexcept try {
  if (origin_.is_inherited()) return;
  {
    const std::scoped_lock lock{mutex_};
    if (early_channel_ != channel || !pending_channels_.empty()) return;
    if (steady_clock::now() < get_send_time(channel)) return;
    early_channel_.reset();
    is_early_requested_ = true;
  }
  task_.schedule_now();
} catch (const std::exception&) {
  return;  // `publish` follows the commit.
}

void notification_publisher::flush_and_close() noexcept {
  task_.cancel();
  std::unique_lock lock{mutex_};
  is_closed_ = true;
  const channel_set channels = std::exchange(pending_channels_, {});
  lock.unlock();
  if (!channels.empty()) send_notifications({.deadline = make_deadline(flush_timeout)}, channels);
}

time_point notification_publisher::run_step(const std::stop_token& stop) {
  const ports::call_context context{.stop = stop};
  std::unique_lock lock{mutex_};
  if (std::exchange(is_early_requested_, false) && pending_channels_.empty()) {
    lock.unlock();
    try {
      transport_.publish_early(context);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): `publish` handles failures.
    }
    return no_deadline;
  }

  time_point now = steady_clock::now();
  std::erase_if(debounce_ends_, [&](const auto& entry) { return entry.second <= now; });
  channel_set due_channels;
  time_point next_time = no_deadline;
  for (const channel_id channel : pending_channels_) {
    if (const time_point send_time = get_send_time(channel); send_time <= now) {
      due_channels.insert(channel);
    } else {
      next_time = std::min(next_time, send_time);
    }
  }
  if (due_channels.empty()) return next_time;
  for (const channel_id channel : due_channels) pending_channels_.erase(channel);

  lock.unlock();
  const std::optional<channel_set> subscribed = send_notifications(context, due_channels);
  lock.lock();

  now = steady_clock::now();
  early_channel_.reset();
  if (!subscribed) {
    pending_channels_.merge(due_channels);
    return retry_time_ = now + get_backoff(++failure_count_, 10ms, 1s);
  }
  failure_count_ = 0;
  for (const channel_id channel : due_channels) {
    debounce_ends_[channel] =
        now + (subscribed->contains(channel) ? debounce_interval_with_listeners
                                             : debounce_interval_without_listeners);
  }
  if (due_channels.size() == 1 && due_channels == subscribed) early_channel_ = *subscribed->begin();
  return next_time;
}

std::optional<channel_set> notification_publisher::send_notifications(
    const ports::call_context& context, const channel_set& channels) noexcept try {
  publish_result result = transport_.publish(context, channels);
  if (!result.failure_message.empty()) on_failure_(result.failure_message);
  return std::move(result.subscribed_channels);
} catch (const error& failure) {
  if (is_transient(failure)) return std::nullopt;
  on_failure_(failure.cause());
  return channel_set{};
} catch (const std::exception&) {
  return std::nullopt;
}

time_point notification_publisher::get_send_time(channel_id channel) const {
  const auto entry = debounce_ends_.find(channel);
  return entry == debounce_ends_.end() ? retry_time_ : std::max(retry_time_, entry->second);
}

}  // namespace trestle::sql
