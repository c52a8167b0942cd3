#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string_view>
#include <thread>

#include "backends/sqlite/shared_page.hpp"
#include "runtime/fork_guard.hpp"
#include "runtime/local_notifier.hpp"

namespace trestle::sqlite {

/// Notifies the processes that share a page, through a futex. One thread listens for all
/// subscriptions, and a notification without a subscriber costs no system call. It has no
/// connection to lose and nothing to debounce. Create it with `make_process_bound`.
class futex_notifier final : public ports::notifier {
 public:
  futex_notifier(std::shared_ptr<shared_page> page, std::chrono::milliseconds recheck);
  ~futex_notifier() override;

  [[nodiscard]] std::unique_ptr<subscription> subscribe(std::string_view channel,
                                                        std::function<void()> callback) override;
  void publish(std::string_view channel) noexcept override;
  [[nodiscard]] std::chrono::milliseconds get_recheck_interval() const noexcept override {
    return subscribers_.get_recheck_interval();
  }

 private:
  [[nodiscard]] std::size_t get_slot_index(std::string_view channel) const noexcept;
  /// Makes the slot's value odd, and returns it.
  [[nodiscard]] std::uint32_t arm_slot(std::size_t index) noexcept;
  void run_listener(const std::stop_token& stop);
  void deliver_notifications();

  fork_guard origin_;
  std::shared_ptr<shared_page> page_;
  local_notifier subscribers_;  // Keyed by slot index.
  std::mutex mutex_;            // Guards all members below.
  /// The value that each slot had when this process last armed it.
  std::map<std::size_t, std::uint32_t> armed_slots_;
  std::jthread listener_thread_;
};

}  // namespace trestle::sqlite
