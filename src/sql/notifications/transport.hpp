#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "ports/call_context.hpp"
#include "trestle/detail/function_ref.hpp"

// What the backend of a database server implements for `server_notifier`. Failures throw `error`.
namespace trestle::sql {

/// Half the XXH3 hash of a channel's name. It is part of the stored format.
using channel_id = std::int64_t;
using channel_set = std::set<channel_id>;

/// Receives the notifications of other processes, on one thread. It is replaced after any failure,
/// except `errc::unsupported`, which means that no other would work either.
class listener_connection {
 public:
  virtual ~listener_connection() = default;

  /// Listens to exactly `channels`. Returns those that are new.
  [[nodiscard]] virtual std::vector<channel_id> subscribe(const channel_set& channels) = 0;
  /// Becomes readable when a notification arrives.
  [[nodiscard]] virtual int get_socket() const noexcept = 0;
  /// Calls `deliver` with each channel that may have been notified. Does not wait for one.
  virtual void read_notifications(detail::function_ref<void(channel_id)> deliver) = 0;
  /// Throws unless notifications can still arrive.
  virtual void check_health() = 0;
};

struct publish_result {
  /// The published channels that have a listener in another process.
  channel_set subscribed_channels;
  /// Why the server refused to notify some listener. Empty if it did not.
  std::string failure_message;
};

/// `connect_listener` may run concurrently with the other methods, which never overlap each other.
class notification_transport {
 public:
  virtual ~notification_transport() = default;

  /// `context` applies for the lifetime of the result.
  [[nodiscard]] virtual std::unique_ptr<listener_connection> connect_listener(
      const ports::call_context& context) = 0;

  /// Notifies the listeners of `channels` in other processes. Makes one attempt.
  virtual publish_result publish(const ports::call_context& context,
                                 const channel_set& channels) = 0;

  /// May notify the listeners of the last `publish` again, ahead of a commit.
  virtual void publish_early(const ports::call_context& /*context*/) {}
};

}  // namespace trestle::sql
