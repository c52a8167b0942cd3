#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string_view>

#include "runtime/fork_guard.hpp"
#include "runtime/runtime.hpp"
#include "runtime/scheduled_task.hpp"
#include "sql/notifications/transport.hpp"

namespace trestle::sql {

/// Sends notifications in the background, debounced for each channel. Those that are pending when
/// it is destroyed, or when the process calls `exit`, are sent then. Thread-safe.
class notification_publisher {
 public:
  /// `on_failure` receives the cause of each failure that is not retried.
  notification_publisher(const std::shared_ptr<runtime>& owner, notification_transport& transport,
                         std::function<void(std::string_view)> on_failure);
  notification_publisher(const notification_publisher&) = delete;
  notification_publisher& operator=(const notification_publisher&) = delete;
  ~notification_publisher();

  void publish(channel_id channel) noexcept;
  /// Acts only if the last notification was for `channel` alone, had a listener, and its debounce
  /// interval has ended.
  void publish_early(channel_id channel) noexcept;

 private:
  struct registry;

  static registry& get_registry();
  void flush_and_close() noexcept;
  time_point run_step(const std::stop_token& stop);
  /// Returns the channels that have listeners, or nothing after a transient failure.
  std::optional<channel_set> send_notifications(const ports::call_context& context,
                                                const channel_set& channels) noexcept;
  /// The earliest time at which `channel` may be sent. Requires `mutex_`.
  [[nodiscard]] time_point get_send_time(channel_id channel) const;

  fork_guard origin_;
  notification_transport& transport_;
  std::function<void(std::string_view)> on_failure_;

  std::mutex mutex_;  // Guards the members from here to `is_closed_`.
  channel_set pending_channels_;
  std::map<channel_id, time_point> debounce_ends_;
  int failure_count_ = 0;
  time_point retry_time_;
  std::optional<channel_id> early_channel_;
  bool is_early_requested_ = false;
  bool is_closed_ = false;

  scheduled_task task_;
};

}  // namespace trestle::sql
