#pragma once

#include <chrono>
#include <optional>

#include "core/backoff.hpp"
#include "core/deadline.hpp"
#include "sql/server/server_error.hpp"

namespace trestle::sql {

struct server_timeouts {
  /// How long a call keeps trying to reach the server.
  std::chrono::milliseconds connect_timeout = std::chrono::seconds{10};
  /// The longest wait for a response, or for a free connection.
  std::chrono::milliseconds timeout = std::chrono::seconds{30};
};

/// Decides whether one call runs again after a failure, and after what delay.
class retry_policy {
 public:
  /// Empty if the call must fail.
  using delay = std::optional<std::chrono::microseconds>;

  explicit retry_policy(const server_timeouts& timeouts) : timeouts_{timeouts} {}

  [[nodiscard]] delay record_connect_failure(const error& failure) {
    return failure.code() == errc::unavailable ? record_outage(timeouts_.connect_timeout) : delay{};
  }

  /// `failure` ended a transaction that did not commit, or that is safe to repeat.
  [[nodiscard]] delay record_transaction_failure(const server_error& failure) {
    if (failure.get_scope() == failure_scope::transaction) return record_deadlock();
    if (failure.get_scope() == failure_scope::statement || failure.code() != errc::unavailable) {
      return {};
    }
    // The first lost connection is retried even if the transaction outlasted `connect_timeout`.
    return record_outage(outage_count_ == 0 ? timeouts_.timeout : timeouts_.connect_timeout);
  }

 private:
  delay record_deadlock() {
    using namespace std::chrono_literals;
    constexpr int max_attempt_count = 40;
    if (deadlock_count_ + 1 == max_attempt_count || has_elapsed(timeouts_.timeout)) return {};
    return get_backoff(deadlock_count_++, 1ms, 100ms);
  }

  delay record_outage(std::chrono::milliseconds timeout) {
    using namespace std::chrono_literals;
    if (has_elapsed(timeout)) return {};
    return get_backoff(outage_count_++, 5ms, 250ms);
  }

  [[nodiscard]] bool has_elapsed(std::chrono::milliseconds timeout) const {
    return steady_clock::now() - start_time_ >= timeout;
  }

  server_timeouts timeouts_;
  time_point start_time_ = steady_clock::now();
  int deadlock_count_ = 0;
  int outage_count_ = 0;
};

}  // namespace trestle::sql
