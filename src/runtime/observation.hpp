#pragma once

#include <chrono>
#include <string_view>

#include "ports/call_context.hpp"
#include "trestle/options.hpp"

namespace trestle {

/// Measures one call for an observer, which must be set.
class observation {
 public:
  observation(const options& settings, std::string_view operation, std::string_view target)
      : settings_{settings}, operation_{operation}, target_{target} {}

  [[nodiscard]] ports::usage_meter& get_meter() noexcept { return meter_; }
  [[nodiscard]] event make_event() const;
  /// Reports the current exception. Call it in a catch block.
  void report_failure() const;

 private:
  const options& settings_;
  std::string_view operation_;
  std::string_view target_;
  time_point start_ = steady_clock::now();
  ports::usage_meter meter_;
};

/// Returns `call(context)`, and reports it to the observer if there is one; the context then has a
/// meter. `complete_event(result, event)` may add what only the result tells.
template <class Call, class Completion>
auto observe_call(const options& settings, std::string_view operation, std::string_view target,
                  const ports::call_context& context, const Call& call,
                  const Completion& complete_event) {
  if (!settings.observer) return call(context);
  observation measurement{settings, operation, target};
  try {
    ports::call_context metered_context = context;
    metered_context.meter = &measurement.get_meter();
    auto result = call(metered_context);
    event finished = measurement.make_event();
    complete_event(result, finished);
    settings.observer(finished);
    return result;
  } catch (...) {
    measurement.report_failure();
    throw;
  }
}

template <class Call>
auto observe_call(const options& settings, std::string_view operation, std::string_view target,
                  const ports::call_context& context, const Call& call) {
  return observe_call(settings, operation, target, context, call,
                      [](const auto& /*result*/, event& /*finished*/) {});
}

/// Sends `message` to the observer, if there is one, as a notice about `target`.
void report_notice(const options& settings, std::string_view target,
                   std::string_view message) noexcept;

}  // namespace trestle
