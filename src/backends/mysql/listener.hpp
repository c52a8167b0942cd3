#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/mysql/connection.hpp"
#include "backends/mysql/listener_table.hpp"
#include "sql/notifications/transport.hpp"
#include "sql/server/socket_deadline.hpp"

namespace trestle::mysql {

/// Two connections. The first blocks on a lock that the second holds, until a publisher interrupts
/// it with KILL QUERY. An interrupt between statements is lost, so channels are delivered only once
/// the next wait is known to have begun.
class listener final : public sql::listener_connection {
 public:
  listener(const ports::call_context& context, const settings& server, timer_queue& timers,
           std::string table);

  /// Begins to wait, and verifies that the wait can be interrupted. The table must exist.
  void start_listening();
  [[nodiscard]] listener_id get_id() const noexcept { return id_; }

  [[nodiscard]] std::vector<sql::channel_id> subscribe(const sql::channel_set& channels) override;
  [[nodiscard]] int get_socket() const noexcept override { return waiting_.get_socket(); }
  void read_notifications(detail::function_ref<void(sql::channel_id)> deliver) override;
  void check_health() override;

 private:
  void begin_wait();
  void end_wait();
  /// Throws `errc::unsupported` with `failure_message` if `predicate` stays false.
  void poll_until(detail::function_ref<bool()> predicate, std::string_view failure_message) const;
  void remove_dead_listeners() const;
  /// The stored notification count of each channel that still has its row.
  [[nodiscard]] std::map<sql::channel_id, std::int64_t> read_counts() const;

  ports::call_context context_;
  std::string table_;
  std::string address_;
  std::chrono::milliseconds timeout_;
  listener_id id_;
  connection waiting_;
  connection control_;
  sql::socket_deadline waiting_deadline_;
  sql::socket_deadline control_deadline_;
  std::uint64_t wait_count_ = 0;
  time_point wait_start_time_;
  /// The last count read, for the channels whose notifications are counted.
  std::map<sql::channel_id, std::optional<std::int64_t>> channels_;
  std::size_t uncounted_channel_count_ = 0;
};

}  // namespace trestle::mysql
