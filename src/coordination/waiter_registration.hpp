#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "coordination/condition_state.hpp"
#include "runtime/wait_limits.hpp"
#include "runtime/wait_queue.hpp"

namespace trestle::coordination {

/// One entry in a condition's waiter list, for one wait. If it is destroyed without having received
/// a signal, any signal that has reached the entry passes to the next waiter.
class waiter_registration {
 public:
  /// Adds the entry. Throws `error` if it cannot. `limits` must outlive the registration.
  waiter_registration(condition_state& condition, const wait_limits& limits);
  waiter_registration(const waiter_registration&) = delete;
  waiter_registration& operator=(const waiter_registration&) = delete;
  ~waiter_registration();

  /// Blocks, and returns whether it received a signal.
  [[nodiscard]] bool wait_for_signal();

  // For `condition_state`, which holds its mutex.
  void update_state(ports::waiter_state state);
  void resume_if_expired();

 private:
  using state_lock = std::unique_lock<std::mutex>;

  /// After the deadline, a signal that was sent in time may still be passing to this waiter.
  struct final_polls {
    time_point deadline;
    /// The poll that must finish before the next decision.
    std::uint64_t required_poll = 0;
    /// When to require another one.
    time_point next_time = no_deadline;
    /// The last entry that was signalled when the deadline passed.
    std::optional<std::int64_t> last_signalled = {};
    int count = 0;
  };

  /// The wait, as a step function that never waits for a signal.
  [[nodiscard]] step_result<bool> run_step();
  /// Empty if the step must be evaluated again.
  [[nodiscard]] std::optional<step_result<bool>> step_before_deadline(state_lock& lock);
  [[nodiscard]] std::optional<step_result<bool>> step_after_deadline(state_lock& lock);
  [[nodiscard]] step_result<bool> make_wait(time_point poll_time, time_point deadline) const;

  condition_state& condition_;
  const wait_limits& limits_;
  std::shared_ptr<ports::notifier::subscription> subscription_;
  wait_queue::entry queue_entry_;
  std::int64_t number_ = 0;
  /// Polls that had started when the entry was added may have missed it.
  std::uint64_t earlier_polls_ = 0;
  ports::waiter_state state_ = ports::waiter_state::waiting;
  std::optional<final_polls> final_polls_;
  bool has_received_signal_ = false;
};

}  // namespace trestle::coordination
