#include "records/writing/pending_write.hpp"

#include <algorithm>
#include <exception>
#include <tuple>
#include <utility>

#include "runtime/runtime.hpp"

namespace trestle::records {
namespace {

/// Ignores the order of attributes, but not that of nested members or set elements.
bool are_items_equal(json::value left, json::value right) {
  for (const auto [name, value] : left.members()) {
    const auto other = right.find(name);
    if (!other || other->text() != value.text()) return false;
  }
  return left.size() == right.size();
}

}  // namespace

bool pending_write::make_plan(const write_request& planned, write_route route) {
  return plan_write({.context = context,
                     .request = planned,
                     .stored = stored ? &*stored : nullptr,
                     .route = route,
                     .computes_item = has_key_waiters(),
                     .skips_version_marker = skips_version_marker},
                    plan);
}

bool pending_write::try_plan_without_snapshot(write_route route) {
  return !stored && !request.edit && make_plan(request, route);
}

void pending_write::plan_or_refuse(write_route route) {
  if (reason != refusal::none) return;
  if (!request.edit) {
    std::ignore = make_plan(request, route);
    return;
  }
  const time_point start = steady_clock::now();
  const auto update = request.make_edit_update(*stored->get_live_item());
  min_edit_duration = std::min(min_edit_duration, steady_clock::now() - start);
  if (update) {
    std::ignore = make_plan(*update, route);
  } else {
    reason = refusal::condition_failed;
  }
}

void pending_write::plan_from_snapshot(write_route route) {
  if (is_snapshot_cached_) {
    // A plan is conditional on its snapshot. A refusal or an exception is not, so it stands only if
    // the database has the same item.
    try {
      reason = request.find_refusal(stored->get_live_item());
      plan_or_refuse(route);
    } catch (const std::exception&) {
      if (confirm_snapshot()) throw;
    }
    if (is_snapshot_cached_ && (reason == refusal::none || confirm_snapshot())) return;
  }
  plan_or_refuse(route);
}

/// Reads the item. Returns true if it equals the snapshot; otherwise it replaces the snapshot.
bool pending_write::confirm_snapshot() {
  snapshot latest = snapshot::read_item(context, *request.table, request.type, request.key);
  const auto item = latest.get_stored_item();
  if (item && are_items_equal(*item, *stored->get_stored_item())) {
    is_snapshot_cached_ = false;
    return true;
  }
  set_snapshot(std::move(latest));
  return false;
}

void pending_write::set_snapshot(snapshot latest) {
  stored = std::move(latest);
  is_snapshot_cached_ = false;
  reason = request.find_refusal(stored->get_live_item());
}

void pending_write::read_snapshot() {
  set_snapshot(snapshot::read_item(context, *request.table, request.type, request.key));
}

bool pending_write::try_read_after_validation_error() {
  if (has_own_snapshot() || plan.action != write_action::update) return false;
  read_snapshot();
  return true;
}

void pending_write::lock_key() {
  runtime& owner = *request.table->backend->runtime;
  // A reindex may decide from its snapshot to write nothing, so it needs its own.
  if (key_lock_ || owner.is_inherited() || request.call.op == write_op::reindex) return;
  key_lock_.emplace(owner.get_record_locks().acquire(
      context, request.table->name + '\n' + request.key.to_string()));
  const std::string item = std::exchange(key_lock_->value, {});
  if (item.empty()) return;
  stored = snapshot::from_item(*request.table, request.type, json::document{item});
  is_snapshot_cached_ = true;
}

void pending_write::unlock_key(std::string item) {
  if (key_lock_) key_lock_->value = std::move(item);
  key_lock_.reset();
}

}  // namespace trestle::records
