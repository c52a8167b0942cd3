#include "trestle/condition.hpp"

#include <algorithm>
#include <optional>

#include "coordination/condition_state.hpp"
#include "coordination/waiter_registration.hpp"
#include "core/fail.hpp"
#include "core/transient.hpp"
#include "runtime/observation.hpp"
#include "runtime/sleep.hpp"

namespace trestle {
namespace {

using coordination::condition_state;
using signal_function = void (ports::condition_store::*)(const ports::call_context&,
                                                         std::string_view);

void send_signal(const condition_state& state, std::string_view operation, signal_function signal) {
  try {
    observe_call(state.get_options(), operation, state.get_name(), {}, [&](const auto& context) {
      (state.get_store().*signal)(context, state.get_name());
      return true;
    });
  } catch (const outcome_unknown&) {
    state.notify_waiters();
    throw;
  }
  state.notify_waiters();
}

/// Whether a wait outlasts `failure` to register. It does not wait for an unreachable database to
/// register for the first time.
bool is_tolerated(const error& failure, bool has_registered, const wait_limits& limits) {
  if (!is_transient(failure)) return false;
  return has_registered || limits.is_stopped() || failure.code() == errc::outcome_unknown ||
         (failure.code() == errc::contention && limits.is_expired());
}

}  // namespace

condition database::condition(std::string name) const { return {backend_, std::move(name)}; }

condition::condition(std::shared_ptr<const ports::backend> backend, std::string name) {
  if (name.empty() || name.size() > max_name_size) {
    fail(errc::invalid_argument, "the name of a condition must have 1 to {} bytes, and {} has {}",
         max_name_size, quote_excerpt(name), name.size());
  }
  state_ = condition_state::get_instance(std::move(backend), std::move(name));
}

std::string_view condition::name() const noexcept { return state_->get_name(); }

void condition::notify_one() const {
  send_signal(*state_, "condition.notify_one", &ports::condition_store::signal_one);
}

void condition::notify_all() const {
  send_signal(*state_, "condition.notify_all", &ports::condition_store::signal_all);
}

std::size_t condition::waiters() const {
  const auto entries = observe_call(
      state_->get_options(), "condition.waiters", name(), {},
      [&](const auto& context) { return state_->get_store().list_waiters(context, name()); });
  return static_cast<std::size_t>(std::ranges::count_if(
      entries, [](const auto& entry) { return entry.state != ports::waiter_state::signalled; }));
}

bool condition::wait_for_signal(const std::stop_token& stop, seconds timeout,
                                const predicate* ready) const {
  const wait_limits limits{timeout, stop};
  const auto is_ready = [&] { return ready != nullptr && (*ready)(); };
  bool has_registered = false;
  for (bool is_over = limits.is_stopped(); !is_over;
       is_over = limits.is_stopped() || limits.is_expired()) {
    std::optional<coordination::waiter_registration> registration;
    try {
      registration.emplace(*state_, limits);
    } catch (const error& failure) {
      if (!is_tolerated(failure, has_registered, limits)) throw;
      const std::chrono::duration<double> remaining = limits.get_deadline() - steady_clock::now();
      std::ignore = sleep_for(
          {.stop = stop},
          std::min<seconds>(remaining, coordination::failure_detector::heartbeat_interval));
      continue;
    }
    has_registered = true;
    if (is_ready()) return true;
    const bool was_signalled = registration->wait_for_signal();
    registration.reset();
    if (ready == nullptr) return was_signalled;
    if (limits.is_stopped() || limits.is_expired()) break;
    if (is_ready()) return true;
  }
  return is_ready();
}

std::string condition_ddl(const database& db) { return db.get_backend()->conditions->get_ddl(); }

}  // namespace trestle
