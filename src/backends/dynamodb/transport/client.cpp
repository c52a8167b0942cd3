#include "backends/dynamodb/transport/client.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "backends/dynamodb/transport/process_local.hpp"
#include "backends/dynamodb/transport/response_classification.hpp"
#include "backends/dynamodb/transport/service_clock.hpp"
#include "backends/dynamodb/transport/signer.hpp"
#include "core/backoff.hpp"
#include "core/fail.hpp"
#include "protocol/operations.hpp"
#include "runtime/sleep.hpp"

namespace trestle::dynamodb {
namespace {

using namespace std::chrono_literals;
using protocol::retry_class;

std::chrono::sys_seconds get_local_time() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

/// The state that one attempt uses exclusively.
struct signing_connection {
  explicit signing_connection(const client_options& options)
      : http{options.endpoint, options.http}, request_signer{options.endpoint, options.region} {}

  http_connection http;
  signer request_signer;
};

/// Holds idle connections. A caller never waits for one, so it grows to the number of callers.
class connection_pool {
 public:
  [[nodiscard]] std::unique_ptr<signing_connection> acquire(const client_options& options) {
    while (auto connection = pop_newest()) {
      if (!connection->http.is_stale()) return connection;
    }
    return std::make_unique<signing_connection>(options);
  }

  void release(std::unique_ptr<signing_connection> connection) {
    constexpr std::size_t max_idle_count = 256;
    const std::scoped_lock lock{mutex_};
    if (idle_connections_.size() < max_idle_count) {
      idle_connections_.push_back(std::move(connection));
    }
  }

 private:
  std::unique_ptr<signing_connection> pop_newest() {
    const std::scoped_lock lock{mutex_};
    if (idle_connections_.empty()) return nullptr;
    auto newest = std::move(idle_connections_.back());
    idle_connections_.pop_back();
    return newest;
  }

  std::mutex mutex_;  // Guards `idle_connections_`.
  std::vector<std::unique_ptr<signing_connection>> idle_connections_;
};

/// A token bucket that keeps retries from multiplying the load on a failing service.
class retry_budget {
 public:
  explicit retry_budget(int capacity) : capacity_{capacity}, token_count_{capacity} {}

  [[nodiscard]] bool try_acquire_token() {
    int count = token_count_.load();
    while (count > 0 && !token_count_.compare_exchange_weak(count, count - 1)) {
    }
    return count > 0;
  }

  void add_tokens(int added_count) {
    int count = token_count_.load();
    while (count < capacity_ &&
           !token_count_.compare_exchange_weak(count, std::min(count + added_count, capacity_))) {
    }
  }

 private:
  int capacity_;
  std::atomic<int> token_count_;
};

/// One call, from its first attempt to its last.
struct call_state {
  const ports::item_request& request;
  /// The request's context, limited to the client's timeout.
  ports::call_context context;
  steady_clock::duration timeout = context.deadline - steady_clock::now();
  int attempt_count = 0;
  bool may_have_applied = false;
  bool has_replaced_credentials = false;

  // The latest attempt.
  shared_credentials credentials = {};
  std::chrono::sys_seconds signing_time = {};
  http_response response = {};
  response_classification result = {};

  [[nodiscard]] bool has_error(protocol::error_code code) const {
    return protocol::find_error(result.error_name).id == code;
  }
};

class http_item_service final : public ports::item_service {
 public:
  http_item_service(std::shared_ptr<runtime> owner, client_options options)
      : options_{std::move(options)},
        credentials_{std::move(owner), std::move(options_.credentials), options_.timeout},
        budget_{options_.retry_budget} {}

  ports::item_reply call(const ports::item_request& request) override {
    if (!is_valid_header_value(request.operation)) {
      fail(errc::invalid_argument, "{} is not a DynamoDB operation",
           quote_excerpt(request.operation));
    }
    call_state state{.request = request, .context = request.context.with_timeout(options_.timeout)};
    try {
      return run_attempts(state);
    } catch (const std::exception& exception) {
      if (!state.may_have_applied) throw;
      const auto* const library_error = dynamic_cast<const error*>(&exception);
      fail_outcome_unknown(library_error != nullptr ? library_error->cause() : exception.what());
    }
  }

  [[nodiscard]] std::chrono::system_clock::time_point get_time() const override {
    return clock_.get_time();
  }

  void synchronize_clock(const ports::call_context& context) override {
    if (has_service_response_) return;
    try {
      std::ignore = call({.operation = "DescribeEndpoints", .body = "{}", .context = context});
    } catch (const error&) {
      if (!has_service_response_) throw;  // A denial also has a Date header.
    }
  }

  [[nodiscard]] std::size_t get_concurrency() const noexcept override {
    return options_.concurrency;
  }

 private:
  ports::item_reply run_attempts(call_state& state) {
    do {
      send_attempt(state);
      if (state.result.retry == retry_class::never) {
        budget_.add_tokens(state.attempt_count);
        return {.failure = std::move(state.result.error_name),
                .body = std::move(state.response.body),
                .may_have_applied = state.may_have_applied};
      }
    } while (!state.result.is_permanent && prepare_retry(state));
    throw_last_failure(state);
  }

  /// A first attempt that stalls leaves time for a second, if the request allows one.
  [[nodiscard]] ports::call_context make_attempt_context(const call_state& state) const {
    if (!state.request.is_idempotent || state.attempt_count > 0 || options_.max_attempts == 1) {
      return state.context;
    }
    return state.context.with_timeout(std::max<steady_clock::duration>(state.timeout / 3, 1s));
  }

  void send_attempt(call_state& state) {
    const ports::item_request& request = state.request;
    state.credentials = credentials_.get_credentials(state.context, get_signing_time());
    if (state.context.is_cancelled()) {
      fail(errc::unavailable, "DynamoDB {} {} before it was sent", request.operation,
           state.context.stop.stop_requested() ? "was stopped" : "timed out");
    }
    connection_pool& pool = connections_.get();
    // The network fault that interrupted one pooled connection may affect all of them.
    auto connection = state.response.transfer == transfer_status::interrupted
                          ? std::make_unique<signing_connection>(options_)
                          : pool.acquire(options_);
    state.signing_time = get_signing_time();
    const auto headers = connection->request_signer.sign_request(
        request.operation, request.body, state.credentials, state.signing_time);
    const time_point send_time = steady_clock::now();
    state.response = connection->http.send_request(make_attempt_context(state),
                                                   {http_method::post, headers, request.body});
    pool.release(std::move(connection));
    if (++state.attempt_count > 1) state.context.record_retry();

    state.result = classify_response(state.response);
    record_service_time(state, send_time);
    if (state.result.retry == retry_class::may_have_applied) {
      state.may_have_applied = !protocol::find_operation(request.operation).is_read;
    } else if (state.may_have_applied &&
               state.has_error(protocol::error_code::transaction_conflict)) {
      // The caller would conclude from this error that nothing was written.
      state.result.retry = retry_class::not_applied;
    }
  }

  /// Ignores a response that may come from a proxy.
  void record_service_time(const call_state& state, time_point send_time) {
    const bool is_from_service = state.result.error_name.empty()
                                     ? state.result.retry == retry_class::never
                                     : state.result.is_service_error;
    if (!is_from_service) return;
    if (state.response.date) clock_.record_date(*state.response.date, send_time);
    if (!has_service_response_) has_service_response_ = true;
  }

  /// Corrects the cause of the failure, or backs off. Returns false if no attempt may follow.
  bool prepare_retry(call_state& state) {
    switch (state.result.retry) {
      case retry_class::throttled:
        return (!state.context.fail_if_throttled || state.may_have_applied) &&
               back_off(state, 50ms, 5s);
      case retry_class::not_applied: return back_off(state, 25ms, 1s);
      case retry_class::may_have_applied:
        return (state.request.is_idempotent || !state.may_have_applied) &&
               back_off(state, 25ms, 1s);
      case retry_class::bad_signature:
        return (correct_clock_skew(state) || replace_credentials(state)) && can_resend(state);
      case retry_class::bad_credentials: return replace_credentials(state) && can_resend(state);
      default: return false;
    }
  }

  bool back_off(const call_state& state, std::chrono::milliseconds initial_delay,
                std::chrono::milliseconds max_delay) {
    // DynamoDB completes a stalled transaction on a retry five seconds after its start.
    const auto min_delay =
        state.has_error(protocol::error_code::transaction_in_progress) ? 700ms : 0ms;
    // An attempt with no time for its response could only make the outcome unknown.
    ports::call_context context = state.context;
    context.deadline -= state.timeout / 10;
    const auto delay = min_delay + get_backoff(state.attempt_count - 1, initial_delay, max_delay);
    return state.attempt_count < options_.max_attempts && !context.stop.stop_requested() &&
           make_deadline(delay) < context.deadline && budget_.try_acquire_token() &&
           sleep_for(context, delay);
  }

  /// Correcting the clock and the credentials may take two attempts beyond `max_attempts`.
  [[nodiscard]] bool can_resend(const call_state& state) const {
    return state.attempt_count < options_.max_attempts + 2 && !state.context.is_cancelled();
  }

  bool correct_clock_skew(const call_state& state) {
    const auto& date = state.response.date;
    if (!date || std::chrono::abs(*date - state.signing_time) < 1min) return false;
    signing_offset_ = *date - get_local_time();
    return true;
  }

  bool replace_credentials(call_state& state) {
    return !std::exchange(state.has_replaced_credentials, true) &&
           credentials_.replace_credentials(state.context, state.credentials, get_signing_time());
  }

  [[noreturn]] void throw_last_failure(const call_state& state) const {
    const response_classification& result = state.result;
    const std::string cause = fmt::format(
        "DynamoDB {} at {} failed after {} attempt{}: {}{}{}", state.request.operation,
        options_.endpoint.get_origin(), state.attempt_count, state.attempt_count == 1 ? "" : "s",
        result.error_name, result.error_name.empty() ? "" : " ",
        quote_without_secrets(result.message, {state.credentials->secret_access_key,
                                               state.credentials->session_token}));
    switch (result.retry) {
      case retry_class::throttled: throw ports::throttled_error{cause};
      case retry_class::bad_signature:
      case retry_class::bad_credentials:
      case retry_class::denied: throw error{errc::access_denied, cause};
      default: break;
    }
    const bool is_oversized = state.response.transfer == transfer_status::oversized;
    throw error{is_oversized ? errc::storage : errc::unavailable, cause};
  }

  [[nodiscard]] std::chrono::sys_seconds get_signing_time() const {
    return get_local_time() + signing_offset_.load();
  }

  client_options options_;
  credential_cache credentials_;
  process_local<connection_pool> connections_;
  retry_budget budget_;
  service_clock clock_;
  std::atomic<bool> has_service_response_ = false;
  std::atomic<std::chrono::seconds> signing_offset_{0s};
};

}  // namespace

std::shared_ptr<ports::item_service> make_client(std::shared_ptr<runtime> owner,
                                                 client_options options) {
  return std::make_shared<http_item_service>(std::move(owner), std::move(options));
}

}  // namespace trestle::dynamodb
