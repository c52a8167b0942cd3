#include "runtime/observation.hpp"

#include "trestle/error.hpp"

namespace trestle {
namespace {

std::string_view get_name(errc code) {
  switch (code) {
    case errc::invalid_argument: return "invalid_argument";
    case errc::invalid_data: return "invalid_data";
    case errc::no_such_table: return "no_such_table";
    case errc::access_denied: return "access_denied";
    case errc::unavailable: return "unavailable";
    case errc::contention: return "contention";
    case errc::unsupported: return "unsupported";
    case errc::outcome_unknown: return "outcome_unknown";
    default: return "storage";
  }
}

}  // namespace

event observation::make_event() const {
  return {.operation = operation_,
          .target = target_,
          .latency = steady_clock::now() - start_,
          .retries = static_cast<int>(meter_.retry_count),
          .consumed_capacity = meter_.consumed_capacity};
}

void observation::report_failure() const {
  event failed = make_event();
  try {
    throw;
  } catch (const error& exception) {
    failed.failure = get_name(exception.code());
  } catch (...) {
    failed.failure = "exception";
  }
  settings_.observer(failed);
}

void report_notice(const options& settings, std::string_view target,
                   std::string_view message) noexcept {
  if (!settings.observer) return;
  settings.observer({.operation = "notice", .target = target, .message = message});
}

}  // namespace trestle
