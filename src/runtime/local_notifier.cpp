#include "runtime/local_notifier.hpp"

#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "runtime/fork_guard.hpp"

namespace trestle {

struct local_notifier::registry {
  using callback_map = std::multimap<std::string, std::function<void()>, std::less<>>;

  fork_guard origin;
  std::mutex mutex;  // Held during callbacks, so that none outlasts its subscription.
  callback_map callbacks;
};

class local_notifier::entry final : public subscription {
 public:
  entry(std::shared_ptr<registry> owner, std::string_view channel, std::function<void()> callback)
      : owner_{std::move(owner)} {
    const std::scoped_lock lock{owner_->mutex};
    position_ = owner_->callbacks.emplace(channel, std::move(callback));
  }
  entry(const entry&) = delete;
  entry& operator=(const entry&) = delete;
  ~entry() override {
    if (owner_->origin.is_inherited()) return;
    const std::scoped_lock lock{owner_->mutex};
    owner_->callbacks.erase(position_);
  }

 private:
  std::shared_ptr<registry> owner_;
  registry::callback_map::iterator position_;
};

local_notifier::local_notifier(std::chrono::milliseconds recheck)
    : registry_{std::make_shared<registry>()}, recheck_{recheck} {}

std::unique_ptr<ports::notifier::subscription> local_notifier::subscribe(
    std::string_view channel, std::function<void()> callback) {
  registry_->origin.check_process();
  return std::make_unique<entry>(registry_, channel, std::move(callback));
}

void local_notifier::publish(std::string_view channel) noexcept {
  if (registry_->origin.is_inherited()) return;
  const std::scoped_lock lock{registry_->mutex};
  for (auto [next, end] = registry_->callbacks.equal_range(channel); next != end; ++next) {
    next->second();
  }
}

void local_notifier::publish_to_all() noexcept {
  const std::scoped_lock lock{registry_->mutex};
  for (const auto& [channel, callback] : registry_->callbacks) callback();
}

bool local_notifier::has_subscribers(std::string_view channel) const {
  const std::scoped_lock lock{registry_->mutex};
  return registry_->callbacks.contains(channel);
}

}  // namespace trestle
