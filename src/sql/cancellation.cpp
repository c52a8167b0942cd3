#include "sql/cancellation.hpp"

#include <algorithm>
#include <tuple>

#include "core/fail.hpp"
#include "runtime/sleep.hpp"

namespace trestle::sql {

std::string_view describe_cancellation(const ports::call_context& context) noexcept {
  return context.stop.stop_requested() ? "a stop was requested" : "the call's deadline passed";
}

void throw_if_cancelled(const ports::call_context& context) {
  if (!context.is_cancelled()) return;
  fail(errc::unavailable, "{} before the transaction began", describe_cancellation(context));
}

bool sleep_unless_cancelled(const ports::call_context& context,
                            std::chrono::duration<double> duration) {
  const std::chrono::duration<double> remaining = context.deadline - steady_clock::now();
  std::ignore = sleep_for({.stop = context.stop}, std::min(duration, remaining));
  return !context.is_cancelled();
}

}  // namespace trestle::sql
