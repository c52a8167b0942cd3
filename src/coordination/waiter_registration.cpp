#include "coordination/waiter_registration.hpp"

#include <exception>

#include "core/backoff.hpp"
#include "runtime/observation.hpp"

namespace trestle::coordination {

using namespace std::chrono_literals;

waiter_registration::waiter_registration(condition_state& condition, const wait_limits& limits)
    : condition_{condition},
      limits_{limits},
      subscription_{condition.subscribe_to_channel()},
      queue_entry_{condition.blocked_waiters_} {
  state_lock lock{condition_.mutex_};
  const std::uint64_t earlier_notifications = condition_.notification_count_;
  lock.unlock();
  number_ = observe_call(condition_.get_options(), "condition.wait", condition_.name_,
                         limits_.make_context(*condition_.backend_, !condition_.has_connected_),
                         [&](const auto& context) {
                           return condition_.get_store().add_waiter(context, condition_.name_,
                                                                    condition_.owner_);
                         });
  condition_.has_connected_ = true;
  const time_point recheck_time =
      make_deadline(condition_.backend_->notifier->get_recheck_interval());
  lock.lock();
  earlier_polls_ = condition_.started_polls_;
  if (condition_.registrations_.empty()) condition_.next_poll_time_ = recheck_time;
  // The poll that answered such a notification could not update this registration yet.
  if (condition_.notification_count_ != earlier_notifications) {
    condition_.schedule_poll(steady_clock::now());
  }
  condition_.registrations_.emplace(number_, this);
}

waiter_registration::~waiter_registration() {
  {
    const std::scoped_lock lock{condition_.mutex_};
    condition_.registrations_.erase(number_);
  }
  queue_entry_.leave_queue();
  try {
    const ports::call_context context = limits_.make_cleanup_context();
    if (has_received_signal_) {
      condition_.get_store().consume_signal(context, condition_.name_, number_);
    } else if (condition_.get_store().withdraw_waiters(context, condition_.name_, {&number_, 1})) {
      condition_.notify_waiters();
    }
  } catch (const std::exception&) {
    // Other processes would not detect it as dead while this one sends heartbeats.
    const std::scoped_lock lock{condition_.mutex_};
    condition_.orphaned_entries_.insert(number_);
  }
}

bool waiter_registration::wait_for_signal() {
  has_received_signal_ = queue_entry_.run_blocking([this] { return run_step(); });
  return has_received_signal_;
}

void waiter_registration::update_state(ports::waiter_state state) {
  if (earlier_polls_ == condition_.started_polls_) return;
  state_ = state;
  if (state_ == ports::waiter_state::signalled) queue_entry_.resume();
}

void waiter_registration::resume_if_expired() {
  if (final_polls_) queue_entry_.resume();
}

step_result<bool> waiter_registration::run_step() {
  for (state_lock lock{condition_.mutex_}; !limits_.is_stopped();) {
    if (state_ == ports::waiter_state::signalled) return true;
    if (auto result =
            limits_.is_expired() ? step_after_deadline(lock) : step_before_deadline(lock)) {
      return *std::move(result);
    }
  }
  return false;
}

std::optional<step_result<bool>> waiter_registration::step_before_deadline(state_lock& lock) {
  if (condition_.is_polling()) return make_wait(no_deadline, limits_.get_deadline());
  if (steady_clock::now() < condition_.next_poll_time_) {
    return make_wait(condition_.next_poll_time_, limits_.get_deadline());
  }
  condition_.poll_waiters(lock, limits_.make_context(*condition_.backend_, false));
  return std::nullopt;
}

std::optional<step_result<bool>> waiter_registration::step_after_deadline(state_lock& lock) {
  const time_point now = steady_clock::now();
  if (!final_polls_) {
    final_polls_ = {now + 2 * failure_detector::timeout, condition_.started_polls_ + 1};
  }
  final_polls& polls = *final_polls_;
  if (now >= polls.deadline) return false;
  if (condition_.finished_polls_ < polls.required_poll) {
    if (condition_.is_polling()) return make_wait(no_deadline, polls.deadline);
    condition_.poll_waiters(lock, ports::call_context{polls.deadline, limits_.get_stop_token()});
    return std::nullopt;
  }
  // Older waiters consume their signals in a moment, unless they are dead.
  const auto& signalled = condition_.signalled_entries_;
  if (signalled.empty() || state_ != ports::waiter_state::pending) return false;
  if (!polls.last_signalled) polls.last_signalled = signalled.back();
  if (signalled.front() > *polls.last_signalled) return false;
  if (polls.next_time == no_deadline)
    polls.next_time = now + get_backoff(polls.count++, 1ms, 100ms);
  if (now < polls.next_time) return make_wait(no_deadline, polls.next_time);
  polls.next_time = no_deadline;
  polls.required_poll = condition_.started_polls_ + 1;
  return std::nullopt;
}

step_result<bool> waiter_registration::make_wait(time_point poll_time, time_point deadline) const {
  // Every change of the state notifies under the mutex, so the epoch matches what the step read.
  return std::unexpected{wait_request{condition_.blocked_waiters_.get_epoch(), poll_time, deadline,
                                      limits_.get_stop_token()}};
}

}  // namespace trestle::coordination
