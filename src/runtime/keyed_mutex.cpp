#include "runtime/keyed_mutex.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"

namespace trestle {
namespace {

/// For this long, a running thread may take a free key before the first waiter, which saves a
/// context switch for each short operation.
constexpr std::chrono::milliseconds barging_period{2};

}  // namespace

keyed_mutex::lock::lock(lock&& other) noexcept
    : value{std::move(other.value)},
      parent_{std::exchange(other.parent_, nullptr)},
      entry_{other.entry_},
      acquisition_{other.acquisition_} {}

keyed_mutex::lock::~lock() {
  if (parent_ == nullptr) return;
  const std::scoped_lock guard{parent_->mutex_};
  if (key_state& state = entry_->second; state.acquisition == acquisition_) {
    state.acquisition = 0;
    state.owner = {};
    state.value = std::move(value);
  }
  parent_->release_reference(entry_);
}

bool keyed_mutex::lock::has_waiters() const {
  if (parent_ == nullptr) return false;
  const std::scoped_lock guard{parent_->mutex_};
  return !entry_->second.waiters.empty();
}

keyed_mutex::lock keyed_mutex::acquire(const ports::call_context& context, std::string key) {
  lock result;
  std::unique_lock guard{mutex_};
  const auto entry = keys_.try_emplace(std::move(key)).first;
  key_state& state = entry->second;
  const bool is_available =
      state.acquisition == 0 &&
      (state.waiters.empty() || steady_clock::now() < state.first_waiter_time + barging_period);
  if (!is_available && would_deadlock(state)) return result;
  ++state.reference_count;
  if (!is_available && !wait_for_turn(context, state, guard)) {
    release_reference(entry);
    fail(errc::unavailable,
         "the call was cancelled while it waited for another writer of the same key; nothing was "
         "written");
  }
  state.acquisition = ++acquisition_count_;
  state.owner = std::this_thread::get_id();
  result.value = std::exchange(state.value, {});
  result.parent_ = this;
  result.entry_ = entry;
  result.acquisition_ = state.acquisition;
  return result;
}

/// Follows the chain of owners and the keys for which they wait. It has no cycle, because no thread
/// starts a wait that would close one.
bool keyed_mutex::would_deadlock(const key_state& requested) const {
  const std::thread::id self = std::this_thread::get_id();
  const auto is_owned_by_self = [&](const auto& entry) { return entry.second.owner == self; };
  if (std::ranges::none_of(keys_, is_owned_by_self)) return false;
  for (std::thread::id owner = requested.owner; owner != self;) {
    const auto awaited = std::ranges::find_if(keys_, [&](const auto& entry) {
      return std::ranges::contains(entry.second.waiters, owner, &waiter::thread);
    });
    if (awaited == keys_.end()) return false;
    owner = awaited->second.owner;
  }
  return true;
}

/// Returns false if `context` is cancelled first.
bool keyed_mutex::wait_for_turn(const ports::call_context& context, key_state& state,
                                std::unique_lock<std::mutex>& guard) {
  if (state.waiters.empty()) state.first_waiter_time = steady_clock::now();
  const auto self = state.waiters.emplace(state.waiters.end(), std::this_thread::get_id());
  const auto is_first = [&] { return self == state.waiters.begin(); };
  bool has_turn = false;
  while (!has_turn && !context.is_cancelled()) {
    const time_point timeout_start = is_first() ? state.first_waiter_time : steady_clock::now();
    has_turn = self->wakeup.wait_until(
        guard, context.stop, std::min(context.deadline, timeout_start + takeover_timeout), [&] {
          return is_first() && (state.acquisition == 0 ||
                                steady_clock::now() >= state.first_waiter_time + takeover_timeout);
        });
  }
  if (is_first()) state.first_waiter_time = steady_clock::now();
  state.waiters.erase(self);
  return has_turn;
}

void keyed_mutex::release_reference(key_map::iterator entry) {
  key_state& state = entry->second;
  if (--state.reference_count == 0) {
    keys_.erase(entry);
  } else if (state.acquisition == 0 && !state.waiters.empty()) {
    state.waiters.front().wakeup.notify_one();
  }
}

}  // namespace trestle
