#include "backends/dynamodb/transport/credential_cache.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "backends/dynamodb/transport/http_url.hpp"
#include "core/fail.hpp"

namespace trestle::dynamodb {
namespace {

using namespace std::chrono_literals;
using std::chrono::sys_seconds;

sys_seconds get_expiry_time(const aws_credentials& credentials) {
  return credentials.expires ? std::chrono::floor<std::chrono::seconds>(*credentials.expires)
                             : sys_seconds::max();
}

/// Fifteen minutes before expiry, or after half of the remaining lifetime if that is later.
sys_seconds get_refresh_time(const aws_credentials& credentials, sys_seconds now) {
  if (!credentials.expires) return sys_seconds::max();
  const sys_seconds expiry = get_expiry_time(credentials);
  return std::max<sys_seconds>({expiry - 15min, now + (expiry - now) / 2, now + 1s});
}

void validate_credentials(const aws_credentials& credentials) {
  if (credentials.access_key_id.empty() || credentials.secret_access_key.empty()) {
    fail(errc::access_denied, "the AWS credentials lack an access key id or a secret access key");
  }
  const auto validate_field = [](std::string_view text, std::string_view name) {
    if (!is_valid_header_value(text) || text.contains(' ')) {
      fail(errc::access_denied,
           "the AWS {} contains a space, a line break or a non-ASCII character", name);
    }
  };
  validate_field(credentials.access_key_id, "access key id");
  validate_field(credentials.secret_access_key, "secret access key");
  validate_field(credentials.session_token, "session token");
}

bool have_equal_keys(const aws_credentials& left, const aws_credentials& right) {
  return left.access_key_id == right.access_key_id &&
         left.secret_access_key == right.secret_access_key &&
         left.session_token == right.session_token;
}

}  // namespace

credential_cache::credential_cache(std::shared_ptr<runtime> owner, credential_source source,
                                   std::chrono::milliseconds fetch_timeout)
    : runtime_{std::move(owner)}, source_{std::move(source)}, fetch_timeout_{fetch_timeout} {}

credential_cache::~credential_cache() {
  if (runtime_->is_inherited()) return;
  state& cache = state_.get();
  stop_source_.request_stop();
  lock_type lock{cache.mutex};
  if (cache.pending_fetch && cache.pending_fetch->is_started.exchange(true)) {
    cache.fetch_finished.wait(lock, [&] { return !cache.pending_fetch; });
  }
}

shared_credentials credential_cache::get_credentials(const ports::call_context& context,
                                                     sys_seconds now) {
  state& cache = state_.get();
  lock_type lock{cache.mutex};
  if (cache.current && now < cache.refresh_time) return cache.current;
  if (!cache.current || now >= get_expiry_time(*cache.current)) {
    return wait_for_fetch(context, lock, now);
  }
  start_fetch(cache, now);
  // A forked child has no executor, so one caller refreshes and leaves time for its request.
  if (const auto task = cache.pending_fetch;
      runtime_->is_inherited() && !task->is_started.exchange(true)) {
    lock.unlock();
    run_fetch(context.with_timeout((context.deadline - steady_clock::now()) / 2), *task);
    lock.lock();
  }
  return cache.current;
}

bool credential_cache::replace_credentials(const ports::call_context& context,
                                           const shared_credentials& rejected, sys_seconds now) {
  state& cache = state_.get();
  lock_type lock{cache.mutex};
  if (cache.current && !have_equal_keys(*cache.current, *rejected)) return true;
  if (now == cache.unchanged_time) return false;
  if (!have_equal_keys(*wait_for_fetch(context, lock, now), *rejected)) return true;
  cache.unchanged_time = now;
  return false;
}

void credential_cache::start_fetch(state& cache, sys_seconds now) {
  if (cache.pending_fetch) return;
  auto task = std::make_shared<fetch>(now);
  if (!runtime_->is_inherited()) {
    runtime_->get_request_executor().post([this, task] {
      // The destructor sets the flag or waits, so `this` is valid if the flag was clear.
      if (!task->is_started.exchange(true)) run_fetch({.stop = stop_source_.get_token()}, *task);
    });
  }
  cache.pending_fetch = std::move(task);
}

shared_credentials credential_cache::wait_for_fetch(const ports::call_context& context,
                                                    lock_type& lock, sys_seconds now) {
  // Every executor thread may itself be waiting here, so a caller runs a fetch that does not start.
  const auto start_timeout = runtime_->is_inherited() ? 0ms : 250ms;
  state& cache = state_.get();
  while (!context.is_cancelled()) {
    start_fetch(cache, now);
    const auto task = cache.pending_fetch;
    const auto wait_until = [&](time_point deadline) {
      return cache.fetch_finished.wait_until(lock, context.stop, deadline,
                                             [&] { return task->is_finished; });
    };
    if (!wait_until(context.with_timeout(start_timeout).deadline) && !context.is_cancelled() &&
        !task->is_started.exchange(true)) {
      lock.unlock();
      run_fetch(context, *task);
      lock.lock();
    }
    if (!wait_until(context.deadline)) break;
    if (task->exception) std::rethrow_exception(task->exception);
    if (task->result) return task->result;
  }
  fail(errc::unavailable, "{} while waiting for AWS credentials",
       context.stop.stop_requested() ? "a stop was requested" : "the request timed out");
}

void credential_cache::run_fetch(const ports::call_context& context, fetch& task) noexcept {
  shared_credentials result;
  std::exception_ptr exception;
  try {
    aws_credentials fetched = source_(context.with_timeout(fetch_timeout_));
    validate_credentials(fetched);
    result = std::make_shared<const aws_credentials>(std::move(fetched));
  } catch (...) {
    if (!context.is_cancelled()) exception = std::current_exception();
  }
  state& cache = state_.get();
  const std::scoped_lock lock{cache.mutex};
  const sys_seconds now = task.start_time;
  if (result) {
    cache.current = result;
    cache.refresh_time = get_refresh_time(*result, now);
  } else if (cache.current && now >= cache.refresh_time && now < get_expiry_time(*cache.current)) {
    cache.refresh_time = std::min<sys_seconds>(now + 30s, get_refresh_time(*cache.current, now));
  }
  task.result = std::move(result);
  task.exception = std::move(exception);
  task.is_finished = true;
  cache.pending_fetch = nullptr;
  cache.fetch_finished.notify_all();
}

}  // namespace trestle::dynamodb
