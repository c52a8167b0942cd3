#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string_view>

namespace trestle::ports {

/// Tells waiters in any thread or process to poll the database again. A notification is a hint:
/// notifications may be merged, spurious, or lost with a process. Thread-safe.
class notifier {
 public:
  /// After the destructor returns, the callback is not running and will not run again.
  class subscription {
   public:
    virtual ~subscription() = default;
  };

  virtual ~notifier() = default;

  /// After this returns, every `publish` on `channel` is followed by a call of `callback`, so
  /// subscribe first and read the data second. `callback` must not block or call the notifier.
  /// Channels are opaque bytes. It neither waits for an unreachable server nor throws for one:
  /// `callback` is called once the subscription is established.
  [[nodiscard]] virtual std::unique_ptr<subscription> subscribe(std::string_view channel,
                                                                std::function<void()> callback) = 0;

  /// Call after the commit. Does not wait for the subscribers.
  virtual void publish(std::string_view channel) noexcept = 0;

  /// May be called just before a small commit, in addition to `publish` after it. Where a
  /// notification takes longer than such a commit, this lets the two overlap.
  virtual void publish_early(std::string_view /*channel*/) noexcept {}

  /// Maximum interval between polls when no notification arrives: `recheck`, or `poll_interval`
  /// while notifications do not cross processes.
  [[nodiscard]] virtual std::chrono::milliseconds get_recheck_interval() const noexcept = 0;
};

}  // namespace trestle::ports
