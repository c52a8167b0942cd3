#include "runtime/retry_on_conflict.hpp"

#include "core/backoff.hpp"
#include "core/fail.hpp"
#include "runtime/sleep.hpp"

namespace trestle {

void retry_on_conflict(const ports::call_context& context, std::string_view subject,
                       detail::function_ref<bool(bool after_backoff)> attempt) {
  using namespace std::chrono_literals;
  constexpr int max_round_count = 30;
  // A failed condition returns the current item, so an immediate retry is likely to succeed.
  constexpr int attempts_per_round = 3;
  int round_count = 0;
  do {
    for (int index = 0; index < attempts_per_round; ++index) {
      if (attempt(round_count > 0 && index == 0)) return;
    }
    ++round_count;
  } while (round_count < max_round_count &&
           sleep_for(context, get_backoff(round_count - 1, 1ms, 250ms)));
  fail(
      errc::contention,
      "{}: the conditional write conflicted with concurrent writes in all {} attempts; nothing was "
      "written",
      subject, round_count * attempts_per_round);
}

}  // namespace trestle
