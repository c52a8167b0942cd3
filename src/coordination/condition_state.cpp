#include "coordination/condition_state.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "coordination/waiter_registration.hpp"
#include "core/random_id.hpp"
#include "core/transient.hpp"

namespace trestle::coordination {

using ports::waiter_entry;
using ports::waiter_state;

std::shared_ptr<condition_state> condition_state::get_instance(
    std::shared_ptr<const ports::backend> backend, std::string name) {
  struct instance_registry {
    std::mutex mutex;
    std::map<std::pair<const ports::backend*, std::string>, std::weak_ptr<condition_state>> states;
    std::size_t compaction_size = 0;
  };
  static auto& registry = *new instance_registry;  // Other threads may use it during `exit`.

  const std::scoped_lock lock{registry.mutex};
  if (registry.states.size() >= registry.compaction_size) {
    std::erase_if(registry.states, [](const auto& entry) { return entry.second.expired(); });
    registry.compaction_size = 2 * registry.states.size() + 16;
  }
  std::weak_ptr<condition_state>& entry = registry.states[{backend.get(), name}];
  auto state = entry.lock();
  if (!state)
    entry = state = make_process_bound<condition_state>(std::move(backend), std::move(name));
  return state;
}

condition_state::condition_state(std::shared_ptr<const ports::backend> backend, std::string name)
    : backend_{std::move(backend)},
      name_{std::move(name)},
      channel_{"condition:" + name_},
      owner_{generate_random_id()} {}

std::shared_ptr<ports::notifier::subscription> condition_state::subscribe_to_channel() {
  origin_.check_process();
  const std::scoped_lock subscription_lock{subscription_mutex_};
  auto subscription = subscription_.lock();
  if (subscription) return subscription;
  subscription_ = subscription = backend_->notifier->subscribe(channel_, [this] {
    const std::scoped_lock lock{mutex_};
    ++notification_count_;
    schedule_poll(steady_clock::now());
  });
  return subscription;
}

void condition_state::schedule_poll(time_point time) {
  next_poll_time_ = std::min(next_poll_time_, time);
  blocked_waiters_.notify();
}

void condition_state::poll_waiters(std::unique_lock<std::mutex>& lock,
                                   const ports::call_context& context) {
  ++started_polls_;
  next_poll_time_ = no_deadline;
  std::chrono::milliseconds interval = failure_detector::heartbeat_interval;
  std::exception_ptr permanent_error;
  bool has_succeeded = false;
  lock.unlock();
  try {
    const auto waiters = get_store().list_waiters(context, name_);
    update_registrations(waiters);
    remove_dead_waiters(context, waiters);
    const auto recheck = backend_->notifier->get_recheck_interval();
    interval = detector_.has_unconsumed_signal() ? std::min(interval, recheck) : recheck;
    has_succeeded = true;
  } catch (const error& failure) {
    if (!is_transient(failure)) permanent_error = std::current_exception();
  } catch (...) {
    permanent_error = std::current_exception();
  }
  lock.lock();
  if (!has_succeeded) {
    detector_.clear_observations();
    signalled_entries_.clear();
  }
  ++finished_polls_;
  // A permanent error ends each wait in turn. A poll that its own waiter cancelled is repeated.
  const bool repeats_at_once = permanent_error || (!has_succeeded && context.is_cancelled());
  schedule_poll(repeats_at_once ? steady_clock::now() : make_deadline(interval));
  for (const auto& [number, registration] : registrations_) registration->resume_if_expired();
  if (permanent_error) std::rethrow_exception(permanent_error);
}

void condition_state::update_registrations(std::span<const waiter_entry> waiters) {
  const std::scoped_lock lock{mutex_};
  signalled_entries_.clear();
  for (const waiter_entry& entry : waiters) {
    if (entry.state == waiter_state::signalled) signalled_entries_.push_back(entry.number);
  }
  for (const auto& [number, registration] : registrations_) {
    const auto found = std::ranges::lower_bound(waiters, number, {}, &waiter_entry::number);
    // A waiter that was removed as dead may have missed a signal.
    const bool was_removed = found == waiters.end() || found->number != number;
    registration->update_state(was_removed ? waiter_state::signalled : found->state);
  }
}

void condition_state::remove_dead_waiters(const ports::call_context& context,
                                          std::span<const waiter_entry> waiters) {
  auto [is_heartbeat_due, dead] = detector_.check_waiters(waiters, steady_clock::now());
  {
    const std::scoped_lock lock{mutex_};
    std::erase_if(orphaned_entries_, [&](std::int64_t number) {
      return !std::ranges::binary_search(waiters, number, {}, &waiter_entry::number);
    });
    std::erase_if(dead, [&](std::int64_t number) {
      return registrations_.contains(number) || orphaned_entries_.contains(number);
    });
    dead.append_range(orphaned_entries_);
  }
  if (is_heartbeat_due) get_store().record_heartbeat(context, name_, owner_);
  if (!dead.empty()) get_store().withdraw_waiters(context, name_, dead);
  if (is_heartbeat_due || !dead.empty()) notify_waiters();
}

}  // namespace trestle::coordination
