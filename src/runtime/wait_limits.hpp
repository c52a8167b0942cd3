#pragma once

#include <chrono>
#include <stop_token>
#include <utility>

#include "core/deadline.hpp"
#include "ports/backend.hpp"
#include "ports/call_context.hpp"

namespace trestle {

/// The timeout and stop token of a blocking take or wait, and what they imply for its requests.
class wait_limits {
 public:
  wait_limits(std::chrono::duration<double> timeout, std::stop_token stop)
      : deadline_{make_deadline(timeout)},
        is_immediate_{!(timeout.count() > 0)},
        stop_{std::move(stop)} {}

  [[nodiscard]] time_point get_deadline() const noexcept { return deadline_; }
  [[nodiscard]] const std::stop_token& get_stop_token() const noexcept { return stop_; }
  /// The timeout is zero, which means "do not wait for an event", and does not limit requests.
  [[nodiscard]] bool is_immediate() const noexcept { return is_immediate_; }
  [[nodiscard]] bool is_stopped() const noexcept { return stop_.stop_requested(); }
  [[nodiscard]] bool is_expired() const noexcept { return steady_clock::now() >= deadline_; }

  /// The context of a request, which may outlast the deadline by a grace period. That of a server
  /// is long, because abandoning a claim in flight leaves its jobs leased. A handle's first request
  /// may also have to fetch credentials and connect.
  [[nodiscard]] ports::call_context make_context(const ports::backend& backend,
                                                 bool is_first_request) const {
    using namespace std::chrono_literals;
    if (is_immediate_ || deadline_ == no_deadline) return {.stop = stop_};
    if (backend.is_embedded) return {deadline_ + 250ms, stop_};
    return {deadline_ + (is_first_request ? 10s : 3s), stop_};
  }

  /// The context of a request that undoes or completes an earlier one, and so is sent even after
  /// the deadline or a stop request.
  [[nodiscard]] ports::call_context make_cleanup_context() const {
    constexpr std::chrono::seconds cleanup_timeout{3};
    if (!is_stopped() && (is_immediate_ || deadline_ == no_deadline)) return {};
    return {.deadline = make_deadline(cleanup_timeout)};
  }

 private:
  time_point deadline_;
  bool is_immediate_;
  std::stop_token stop_;
};

}  // namespace trestle
