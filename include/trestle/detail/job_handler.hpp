#pragma once

#include <concepts>
#include <cstdint>
#include <expected>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>

#include "trestle/job.hpp"

namespace trestle::detail {

struct handler_failure {
  enum class kind : std::uint8_t { retryable, permanent, undecodable };

  kind type = kind::retryable;
  std::string message = {};
};

using handler_result = std::expected<void, handler_failure>;

/// A worker's handler with its types erased. It may throw. Afterwards `handle` has its lease again,
/// unless the application has moved the job elsewhere, together with its outcome.
using job_handler = std::function<handler_result(job_handle& handle)>;

/// The text that is stored as a job's last error when its handler returns `failure`.
template <class Error>
std::string format_handler_error(const Error& failure) {
  if constexpr (std::constructible_from<std::string, const Error&>) {
    return std::string(failure);
  } else if constexpr (requires { std::string(failure.what()); }) {
    return std::string(failure.what());
  } else if constexpr (requires { std::string(failure.message()); }) {
    return std::string(failure.message());
  } else if constexpr (requires { std::string(failure.message); }) {
    return std::string(failure.message);
  } else if constexpr (requires { std::string(to_string(failure)); }) {
    return std::string(to_string(failure));
  } else if constexpr (std::is_enum_v<Error>) {
    return format_handler_error(std::to_underlying(failure));
  } else if constexpr (std::integral<Error>) {
    return "the handler returned the error " + std::to_string(failure);
  } else {
    return "the handler returned an error";
  }
}

template <class Result>
inline constexpr bool is_expected_void = false;
template <class Error>
inline constexpr bool is_expected_void<std::expected<void, Error>> = true;

template <class Handler, class Argument>
handler_result invoke_handler(Handler& handler, Argument&& argument) {
  using result = std::remove_cvref_t<std::invoke_result_t<Handler&, Argument>>;
  if constexpr (std::is_void_v<result>) {
    std::invoke(handler, std::forward<Argument>(argument));
  } else if constexpr (is_expected_void<result>) {
    if (const auto& returned = std::invoke(handler, std::forward<Argument>(argument)); !returned) {
      constexpr auto type = std::derived_from<typename result::error_type, permanent_failure>
                                ? handler_failure::kind::permanent
                                : handler_failure::kind::retryable;
      return std::unexpected{handler_failure{type, format_handler_error(returned.error())}};
    }
  } else {
    // Discarding the result would acknowledge a job that failed, or whose coroutine never ran.
    static_assert(false, "trestle: a handler returns void or std::expected<void, E>");
  }
  return {};
}

/// The job that a handler receives. It borrows the worker's handle, and returns what is left of it.
template <class T>
class handler_job {
 public:
  handler_job(job_handle& handle, T value)
      : handle_{handle}, job_{handle.get_lease(), std::move(value)} {}
  handler_job(const handler_job&) = delete;
  handler_job& operator=(const handler_job&) = delete;
  ~handler_job() { handle_ = std::move(job_); }

  [[nodiscard]] job<T>& get_job() noexcept { return job_; }

 private:
  job_handle& handle_;
  job<T> job_;
};

}  // namespace trestle::detail
