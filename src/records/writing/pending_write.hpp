#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "records/writing/write_plan.hpp"
#include "runtime/keyed_mutex.hpp"

namespace trestle::records {

/// A write in progress: what is known of its item, and the plan or refusal that follows from that.
class pending_write {
 public:
  pending_write(const call_context& context, const write_request& request)
      : context{context}, request{request} {}

  /// Sets `plan` and returns true, unless planning needs a snapshot.
  [[nodiscard]] bool try_plan_without_snapshot(write_route route);
  /// Sets `plan` or `reason`. Requires a snapshot, and may replace one from the previous lock
  /// owner.
  void plan_from_snapshot(write_route route);

  /// Replaces the snapshot with one from the database, and sets `reason` from it.
  void set_snapshot(snapshot latest);
  void read_snapshot();
  /// Whether the snapshot exists and came from the database during this call.
  [[nodiscard]] bool has_own_snapshot() const { return stored && !is_snapshot_cached_; }

  /// Call it after a validation error. Reads the item and returns true if a plan that is made from
  /// it may succeed, or explain the error.
  [[nodiscard]] bool try_read_after_validation_error();

  /// Waits for the other read-modify-write callers of this key in the process, and takes the
  /// previous one's item as the snapshot. Does nothing the second time.
  void lock_key();
  [[nodiscard]] bool has_key_waiters() const { return key_lock_ && key_lock_->has_waiters(); }
  /// Releases the key. `item` is the current item in JSON, or empty if that is unknown.
  void unlock_key(std::string item);

  const call_context& context;
  const write_request& request;
  std::optional<snapshot> stored;
  refusal reason = refusal::none;
  write_plan plan;
  /// An attempt whose reply was lost may have been applied.
  bool may_have_applied = false;
  /// See `plan_input`.
  bool skips_version_marker = false;
  /// The claims on its old values that another record holds.
  std::vector<item_key> foreign_claims;
  /// The ids of orphaned claims on its new values.
  std::vector<std::string> orphaned_claim_ids;
  /// The shortest run of the callback of `modify`.
  steady_clock::duration min_edit_duration = std::chrono::hours{1};

 private:
  [[nodiscard]] bool make_plan(const write_request& planned, write_route route);
  void plan_or_refuse(write_route route);
  [[nodiscard]] bool confirm_snapshot();

  std::optional<keyed_mutex::lock> key_lock_;
  /// The snapshot is the previous lock owner's item, which may have changed before this call began.
  bool is_snapshot_cached_ = false;
};

}  // namespace trestle::records
