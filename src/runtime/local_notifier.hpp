#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string_view>

#include "ports/notifier.hpp"

namespace trestle {

/// Notifies within this process only. Notifiers that cross processes keep their subscribers in one.
class local_notifier final : public ports::notifier {
 public:
  explicit local_notifier(std::chrono::milliseconds recheck);

  [[nodiscard]] std::unique_ptr<subscription> subscribe(std::string_view channel,
                                                        std::function<void()> callback) override;
  void publish(std::string_view channel) noexcept override;
  [[nodiscard]] std::chrono::milliseconds get_recheck_interval() const noexcept override {
    return recheck_;
  }

  void publish_to_all() noexcept;
  [[nodiscard]] bool has_subscribers(std::string_view channel) const;

 private:
  struct registry;
  class entry;

  std::shared_ptr<registry>
      registry_;  // Shared with subscriptions, which may outlive the notifier.
  std::chrono::milliseconds recheck_;
};

}  // namespace trestle
