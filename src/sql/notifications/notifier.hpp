#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string_view>
#include <thread>

#include "ports/notifier.hpp"
#include "runtime/fork_guard.hpp"
#include "runtime/local_notifier.hpp"
#include "runtime/runtime.hpp"
#include "sql/notifications/publisher.hpp"
#include "sql/notifications/transport.hpp"
#include "sql/notifications/wakeup_event.hpp"
#include "sql/settings.hpp"
#include "trestle/options.hpp"

namespace trestle::sql {

/// Notifies the processes that share a database server. One thread and one `listener_connection`
/// serve all subscriptions; subscribers poll while no such connection can be established. Create it
/// with `make_process_bound`.
class server_notifier final : public ports::notifier {
 public:
  /// The observer of `observer_options` receives at most one notice about polling.
  server_notifier(const std::shared_ptr<runtime>& owner,
                  std::unique_ptr<notification_transport> transport,
                  const notification_settings& settings, options observer_options);

  [[nodiscard]] std::unique_ptr<subscription> subscribe(std::string_view channel,
                                                        std::function<void()> callback) override;
  void publish(std::string_view channel) noexcept override;
  void publish_early(std::string_view channel) noexcept override;
  [[nodiscard]] std::chrono::milliseconds get_recheck_interval() const noexcept override {
    return is_polling_ ? settings_.poll_interval : settings_.recheck;
  }

 private:
  void run_listener(const std::stop_token& stop);
  /// Returns at a stop request, or when no channel is left. Resets `failure_count` once subscribed.
  void receive_notifications(const std::stop_token& stop, listener_connection& connection,
                             int& failure_count);
  [[nodiscard]] channel_set get_channels();
  void remove_unused_channels();
  void start_polling();
  void report_failure(std::string_view cause) noexcept;

  fork_guard origin_;
  std::unique_ptr<notification_transport> transport_;
  notification_settings settings_;
  options observer_options_;
  local_notifier subscribers_;  // Keyed by channel id.
  std::atomic<bool> is_polling_ = false;
  std::atomic<bool> has_reported_ = false;
  notification_publisher publisher_;
  wakeup_event wakeup_;

  std::mutex mutex_;  // Guards all members below.
  channel_set channels_;
  /// Those subscribed to since the last `remove_unused_channels`.
  channel_set recent_channels_;
  bool has_listener_exited_ = false;
  std::jthread listener_thread_;
};

}  // namespace trestle::sql
