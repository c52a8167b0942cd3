#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "trestle/database.hpp"
#include "trestle/detail/function_ref.hpp"

namespace trestle {

namespace coordination {
class condition_state;
}

/// A condition variable for all the threads, processes and machines that use one database.
///
/// A waiter registers before it tests its predicate, and a notification that follows is never lost.
/// Waiters are woken in the order in which they registered. As with `std::condition_variable`, a
/// notification that finds no waiter is forgotten, and a wait can, rarely, end without one.
///
/// A wait throws `error` if it cannot register; after that it waits through an outage.
/// Copies are cheap. Safe to use from any thread.
class condition {
 public:
  /// Names are compared byte for byte.
  static constexpr std::size_t max_name_size = 255;

  /// See `database::condition`.
  condition(std::shared_ptr<const ports::backend> backend, std::string name);

  [[nodiscard]] std::string_view name() const noexcept;

  /// Wakes the waiter that has waited longest. If that one has died, or gives up just then, the
  /// next is woken instead.
  void notify_one() const;
  void notify_all() const;

  /// How many waiters are registered and not yet notified. One whose process has died counts until
  /// a notification detects that.
  [[nodiscard]] std::size_t waiters() const;

  // Without a predicate, each says whether it was notified, rather than timed out or stopped.

  void wait() const { std::ignore = wait_for_signal({}, seconds::max(), nullptr); }
  [[nodiscard]] bool wait(const std::stop_token& stop) const {
    return wait_for_signal(stop, seconds::max(), nullptr);
  }

  template <class Rep, class Period>
  [[nodiscard]] bool wait_for(std::chrono::duration<Rep, Period> timeout) const {
    return wait_for({}, timeout);
  }
  template <class Rep, class Period>
  [[nodiscard]] bool wait_for(const std::stop_token& stop,
                              std::chrono::duration<Rep, Period> timeout) const {
    return wait_for_signal(stop, timeout, nullptr);
  }

  template <class Clock, class Duration>
  [[nodiscard]] bool wait_until(std::chrono::time_point<Clock, Duration> deadline) const {
    return wait_for(get_timeout(deadline));
  }
  template <class Clock, class Duration>
  [[nodiscard]] bool wait_until(const std::stop_token& stop,
                                std::chrono::time_point<Clock, Duration> deadline) const {
    return wait_for(stop, get_timeout(deadline));
  }

  // With a predicate, each waits until it holds, and returns its last value. It runs on the calling
  // thread and under no lock, so it may use the database.

  template <std::predicate Predicate>
  void wait(Predicate ready) const {
    std::ignore = wait({}, std::move(ready));
  }
  template <std::predicate Predicate>
  [[nodiscard]] bool wait(const std::stop_token& stop, Predicate ready) const {
    return wait_for(stop, seconds::max(), std::move(ready));
  }

  template <class Rep, class Period, std::predicate Predicate>
  [[nodiscard]] bool wait_for(std::chrono::duration<Rep, Period> timeout, Predicate ready) const {
    return wait_for({}, timeout, std::move(ready));
  }
  template <class Rep, class Period, std::predicate Predicate>
  [[nodiscard]] bool wait_for(const std::stop_token& stop,
                              std::chrono::duration<Rep, Period> timeout, Predicate ready) const {
    const predicate erased{ready};
    return wait_for_signal(stop, timeout, &erased);
  }

  template <class Clock, class Duration, std::predicate Predicate>
  [[nodiscard]] bool wait_until(std::chrono::time_point<Clock, Duration> deadline,
                                Predicate ready) const {
    return wait_for(get_timeout(deadline), std::move(ready));
  }
  template <class Clock, class Duration, std::predicate Predicate>
  [[nodiscard]] bool wait_until(const std::stop_token& stop,
                                std::chrono::time_point<Clock, Duration> deadline,
                                Predicate ready) const {
    return wait_for(stop, get_timeout(deadline), std::move(ready));
  }

 private:
  using predicate = detail::function_ref<bool()>;
  using seconds = std::chrono::duration<double>;  // Holds any duration without overflow.

  template <class Clock, class Duration>
  static seconds get_timeout(std::chrono::time_point<Clock, Duration> deadline) {
    return seconds{deadline.time_since_epoch()} - seconds{Clock::now().time_since_epoch()};
  }
  [[nodiscard]] bool wait_for_signal(const std::stop_token& stop, seconds timeout,
                                     const predicate* ready) const;

  std::shared_ptr<coordination::condition_state> state_;
};

/// The statements that create the tables of conditions, and those through which any waiter is
/// woken, for those who migrate by hand. Runs none of them.
[[nodiscard]] std::string condition_ddl(const database& db);

}  // namespace trestle
