#pragma once

#include <optional>

#include "core/deadline.hpp"
#include "ports/committer.hpp"
#include "runtime/executor.hpp"
#include "trestle/detail/function_ref.hpp"

namespace trestle::records {

/// Runs `commit` on `target`, with a planner that dispatches each call to `plan_writes` on the
/// calling thread. So application code in `plan_writes` stays on its own thread, and cannot keep a
/// database transaction open: after `timeout` that rolls back, and the result is empty.
/// Rethrows the exceptions of both functions.
[[nodiscard]] std::optional<ports::commit_reply> commit_with_planner_on_caller(
    executor& target, steady_clock::duration timeout,
    detail::function_ref<ports::commit_reply(ports::committer::write_planner)> commit,
    ports::committer::write_planner plan_writes);

}  // namespace trestle::records
