#include "sql/notifications/notifier.hpp"

#include <xxhash.h>

#include <utility>

#include "core/backoff.hpp"
#include "core/transient.hpp"

namespace trestle::sql {
namespace {

using namespace std::chrono_literals;

/// A channel stays registered for one or two of these intervals after its last subscription ends,
/// so that repeated waits cost no writes.
constexpr auto health_check_interval = 2s;

channel_id get_channel_id(std::string_view channel) noexcept {
  return static_cast<channel_id>(XXH3_64bits(channel.data(), channel.size()) / 2);
}

std::string_view get_subscriber_key(const channel_id& channel) noexcept {
  return {reinterpret_cast<const char*>(&channel), sizeof channel};
}

}  // namespace

server_notifier::server_notifier(const std::shared_ptr<runtime>& owner,
                                 std::unique_ptr<notification_transport> transport,
                                 const notification_settings& settings, options observer_options)
    : transport_{std::move(transport)},
      settings_{settings},
      observer_options_{std::move(observer_options)},
      subscribers_{settings.recheck},
      publisher_{owner, *transport_, [this](std::string_view cause) { report_failure(cause); }} {}

std::unique_ptr<ports::notifier::subscription> server_notifier::subscribe(
    std::string_view channel, std::function<void()> callback) {
  origin_.check_process();
  const channel_id id = get_channel_id(channel);
  const std::scoped_lock lock{mutex_};
  if (!listener_thread_.joinable()) {
    listener_thread_ = std::jthread{[this](const std::stop_token& stop) { run_listener(stop); }};
  }
  if (!has_listener_exited_) {
    recent_channels_.insert(id);
    if (channels_.insert(id).second) wakeup_.set();
  }
  return subscribers_.subscribe(get_subscriber_key(id), std::move(callback));
}

void server_notifier::publish(std::string_view channel) noexcept {
  const channel_id id = get_channel_id(channel);
  publisher_.publish(id);
  subscribers_.publish(get_subscriber_key(id));
}

void server_notifier::publish_early(std::string_view channel) noexcept {
  publisher_.publish_early(get_channel_id(channel));
}

void server_notifier::run_listener(const std::stop_token& stop) {
  const std::stop_callback on_stop{stop, [this] { wakeup_.set(); }};
  for (int failure_count = 0; !stop.stop_requested();) {
    if (get_channels().empty()) {
      wakeup_.wait_until(no_deadline);
      continue;
    }
    try {
      const auto connection = transport_->connect_listener({.stop = stop});
      receive_notifications(stop, *connection, failure_count);
    } catch (const error& failure) {
      if (stop.stop_requested()) return;
      // An account can be unlocked and a privilege granted, so only `unsupported` is permanent.
      const bool is_outage = is_transient(failure);
      if (!is_outage) report_failure(failure.cause());
      // One lost connection is replaced sooner than a poll would run.
      if (++failure_count > 1 || !is_outage) start_polling();
      if (failure.code() == errc::unsupported) break;
      remove_unused_channels();
      wakeup_.wait_until(make_deadline(is_outage ? get_backoff(failure_count, 5ms, 1s)
                                                 : get_backoff(failure_count, 500ms, 10s)));
    }
  }
  const std::scoped_lock lock{mutex_};
  has_listener_exited_ = true;
}

void server_notifier::receive_notifications(const std::stop_token& stop,
                                            listener_connection& connection, int& failure_count) {
  const auto deliver = [&](channel_id id) { subscribers_.publish(get_subscriber_key(id)); };
  time_point check_time = make_deadline(health_check_interval);
  for (bool may_have_changed = true; !stop.stop_requested();) {
    if (may_have_changed) {
      const channel_set channels = get_channels();
      const auto added_channels = connection.subscribe(channels);
      is_polling_ = false;
      failure_count = 0;
      // This replaces the notifications that were sent before the subscription.
      for (const channel_id id : added_channels) deliver(id);
      if (channels.empty()) return;
    }
    may_have_changed = wakeup_.wait_until(check_time, connection.get_socket());
    connection.read_notifications(deliver);
    if (steady_clock::now() >= check_time) {
      connection.check_health();
      remove_unused_channels();
      may_have_changed = true;
      check_time = make_deadline(health_check_interval);
    }
  }
}

channel_set server_notifier::get_channels() {
  const std::scoped_lock lock{mutex_};
  return channels_;
}

void server_notifier::remove_unused_channels() {
  const std::scoped_lock lock{mutex_};
  std::erase_if(channels_, [&](const channel_id& id) {
    return !recent_channels_.contains(id) && !subscribers_.has_subscribers(get_subscriber_key(id));
  });
  recent_channels_.clear();
}

void server_notifier::start_polling() {
  // Blocked subscribers must wake to read the shorter interval.
  if (!is_polling_.exchange(true)) subscribers_.publish_to_all();
}

void server_notifier::report_failure(std::string_view cause) noexcept {
  if (!has_reported_.exchange(true)) report_polling(observer_options_, cause);
}

}  // namespace trestle::sql
