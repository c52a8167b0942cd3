#include "records/writing/commit.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "core/fail.hpp"
#include "ports/committer.hpp"
#include "ports/transaction_limits.hpp"
#include "records/writing/caller_dispatch.hpp"
#include "records/writing/marker_item.hpp"
#include "records/writing/transaction_items.hpp"
#include "runtime/runtime.hpp"

namespace trestle::records {
namespace {

using protocol::error_code;

ports::transaction_size measure_transaction(std::span<const std::string> elements,
                                            job_operations jobs) {
  ports::transaction_size size{.items = elements.size()};
  for (const auto& step : jobs) {
    const auto* const push = std::get_if<ports::new_job>(&step->change);
    if (push == nullptr) {
      size.add_ack(step->queue, std::get<ports::lease_change>(step->change).of);
    } else if (push->payload.size() <= ports::max_item_payload) {
      size.add_push(step->queue, *push);
    } else {
      fail(errc::invalid_argument,
           "queue {}: the payload has {} bytes, and the limit in a transaction is {}",
           quote_excerpt(step->queue.name), push->payload.size(), ports::max_item_payload);
    }
  }
  // Without jobs, the service checks the byte count, and does so exactly.
  if (jobs.empty()) return size;
  for (const std::string& element : elements) size.bytes += element.size();
  return size;
}

/// Throws `error` if the transaction exceeds a limit. Returns false if only its version markers do.
bool check_transaction_size(const transaction_items& items, job_operations jobs) {
  if (measure_transaction(items.get_elements(), jobs).fits()) return true;
  const ports::transaction_size size = measure_transaction(items.get_required_elements(), jobs);
  if (size.items > ports::transaction_size::max_items) {
    fail(errc::invalid_argument,
         "a transaction may touch {} items, and this one touches {}, counting unique values, the "
         "keys of jobs and its token",
         ports::transaction_size::max_items, size.items);
  }
  if (!size.fits()) {
    fail(errc::invalid_argument, "a transaction may hold 4 MB, and this one holds {} bytes",
         size.bytes);
  }
  return false;
}

/// Calls `commit`, and reports it to the observer.
ports::commit_reply observe_commit(
    const commit_request& request,
    detail::function_ref<ports::commit_reply(const call_context&)> commit) {
  ports::commit_reply reply;
  reply.items = observe_request(request.backend, request.context,
                                protocol::get_name(operation::transact_write_items), {},
                                [&](const call_context& context) {
                                  reply = commit(context);
                                  return std::move(reply.items);
                                });
  return reply;
}

ports::commit_reply send_transaction(const commit_request& request,
                                     std::span<const std::string> elements, job_operations jobs) {
  return observe_commit(request, [&](const call_context& context) {
    return request.backend.committer->commit(context, elements, jobs);
  });
}

std::string_view get_error_subject(const commit_request& request) {
  return request.writes.size() == 1 && request.jobs.empty()
             ? request.writes.front().request.type.get_name()
             : "transaction";
}

commit_attempt interpret_reply(const commit_request& request, transaction_items& items,
                               ports::commit_reply reply) {
  commit_attempt attempt{.refused_jobs = std::move(reply.refused_jobs)};
  const error_code code = protocol::get_error_code(reply.items);
  if (code == error_code::none) {
    attempt.is_applied = attempt.refused_jobs.empty();
  } else if (code == error_code::transaction_canceled) {
    attempt.token = items.apply_cancellation(reply.items);
  } else {
    bool can_retry = false;
    for (pending_write& write : request.writes) {
      if (code == error_code::validation && write.try_read_after_validation_error()) {
        can_retry = true;
      }
    }
    if (!can_retry) protocol::throw_reply_error(reply.items, get_error_subject(request));
  }
  return attempt;
}

/// Lets the next attempt do without version markers: its new records get time-based versions, and
/// the markers of the records that it erases are written now, which is harmless if it fails.
void move_version_markers_out(const commit_request& request) {
  std::vector<std::string> markers;
  for (const pending_write& write : request.writes) {
    if (write.plan.version_marker != version_marker_action::put) continue;
    markers.push_back(encode_version_marker_write(*write.request.table, write.request.key,
                                                  version_marker_action::put));
  }
  if (!markers.empty()) {
    const ports::item_reply reply = send_transaction(request, markers, {}).items;
    if (protocol::get_error_code(reply) == error_code::transaction_canceled) return;
    if (!reply.failure.empty()) protocol::throw_reply_error(reply, get_error_subject(request));
  }
  for (pending_write& write : request.writes) {
    if (write.plan.version_marker != version_marker_action::none) write.skips_version_marker = true;
  }
}

/// Plans each write from the reply to its absence check. Returns nothing if they cannot be sent.
std::optional<transaction_items> plan_locked_writes(const commit_request& request,
                                                    const ports::item_reply& lock_reply) {
  if (protocol::get_error_code(lock_reply) == error_code::transaction_canceled) {
    const json::document parsed{lock_reply.body};
    auto write = request.writes.begin();
    for (const json::value reason : parsed.root()["CancellationReasons"].elements()) {
      set_snapshot_from_reason(*write++, reason);
    }
  } else if (lock_reply.failure.empty()) {
    for (pending_write& write : request.writes) {
      write.set_snapshot({*write.request.table, write.request.type, std::nullopt});
    }
  } else {
    protocol::throw_reply_error(lock_reply, get_error_subject(request));
  }
  for (pending_write& write : request.writes) write.plan_from_snapshot(write_route::transaction);
  if (has_refused_write(request.writes)) return std::nullopt;
  transaction_items items{request.writes, request.token};
  if (has_refused_write(request.writes) || !check_transaction_size(items, request.jobs)) {
    return std::nullopt;
  }
  return items;
}

/// How long rows stay locked for the callback of `modify`, which may be waiting for those locks.
steady_clock::duration get_edit_timeout(const pending_write& write) {
  using namespace std::chrono_literals;
  return std::min<steady_clock::duration>(250ms + 2 * write.min_edit_duration, 2s);
}

}  // namespace

bool has_refused_write(std::span<const pending_write> writes) {
  return std::ranges::any_of(
      writes, [](const pending_write& write) { return write.reason != refusal::none; });
}

commit_attempt commit_planned_writes(const commit_request& request) {
  transaction_items items{request.writes, request.token};
  if (has_refused_write(request.writes)) return {};
  if (!check_transaction_size(items, request.jobs)) {
    move_version_markers_out(request);
    return {};
  }
  return interpret_reply(request, items,
                         send_transaction(request, items.get_elements(), request.jobs));
}

bool should_lock_rows(const ports::backend& backend, int attempt_index) {
  // The attempts in between resolve what needs further requests, such as an orphaned claim.
  return attempt_index % 3 == 2 && backend.committer->supports_row_locks();
}

commit_attempt commit_with_row_locks(const commit_request& request) {
  std::vector<std::string> lock_checks;
  for (const pending_write& write : request.writes) {
    lock_checks.push_back(encode_absence_check(*write.request.table, write.request.key));
  }
  std::optional<transaction_items> items;
  const auto plan_writes = [&](const ports::item_reply& lock_reply) {
    items = plan_locked_writes(request, lock_reply);
    return items ? items->get_elements() : std::span<const std::string>{};
  };
  const bool has_edit = !request.writes.empty() && request.writes.front().request.edit;
  ports::commit_reply reply = observe_commit(request, [&](const call_context& context) {
    const auto commit = [&](ports::committer::write_planner planner) {
      return request.backend.committer->commit_with_row_locks(context, lock_checks, planner,
                                                              request.jobs);
    };
    std::optional<ports::commit_reply> result =
        has_edit ? commit_with_planner_on_caller(request.backend.runtime->get_request_executor(),
                                                 get_edit_timeout(request.writes.front()), commit,
                                                 plan_writes)
                 : commit(plan_writes);
    if (!result) items.reset();
    return items ? std::move(*result) : ports::commit_reply{.items = {.body = "{}"}};
  });
  return items ? interpret_reply(request, *items, std::move(reply)) : commit_attempt{};
}

}  // namespace trestle::records
