#pragma once

#include <string_view>

#include "ports/call_context.hpp"
#include "trestle/detail/function_ref.hpp"

namespace trestle {

/// Calls `attempt` until it returns true, with backoff between rounds of attempts. Throws
/// `errc::contention`, naming `subject`, when the attempts are used up or `context` is cancelled.
/// `after_backoff` tells `attempt` that any snapshot it holds is probably stale.
void retry_on_conflict(const ports::call_context& context, std::string_view subject,
                       detail::function_ref<bool(bool after_backoff)> attempt);

}  // namespace trestle
