#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "backends/mysql/database.hpp"
#include "backends/mysql/listener_table.hpp"
#include "runtime/runtime.hpp"
#include "sql/notifications/transport.hpp"

namespace trestle::mysql {

/// Notifies by interrupting the statement in which a `listener` waits.
class kill_query_transport final : public sql::notification_transport {
 public:
  kill_query_transport(std::shared_ptr<runtime> owner, std::shared_ptr<database> schema,
                       std::string table_prefix);

  [[nodiscard]] std::unique_ptr<sql::listener_connection> connect_listener(
      const ports::call_context& context) override;
  sql::publish_result publish(const ports::call_context& context,
                              const sql::channel_set& channels) override;
  void publish_early(const ports::call_context& context) override;

 private:
  /// The listeners of some channels, in other processes.
  struct subscriber_set {
    sql::channel_set channels;
    listener_set uncounted;
    listener_set counted;
    listener_set unreachable;
  };

  sql::publish_result notify_listeners(sql::session& session, const sql::channel_set& channels);
  [[nodiscard]] subscriber_set read_subscribers(sql::session& session,
                                                const sql::channel_set& channels) const;

  std::shared_ptr<runtime> runtime_;
  std::shared_ptr<database> database_;
  std::string table_prefix_;
  std::string table_;
  /// This process's listener, whose subscribers are notified without the server.
  std::atomic<listener_id> own_listener_ = 0;
  // Of the last `publish`.
  sql::channel_set last_channels_;
  listener_set last_uncounted_listeners_;
};

}  // namespace trestle::mysql
