#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <string_view>

#include "engine/tables/catalog.hpp"
#include "ports/call_context.hpp"
#include "runtime/scheduled_task.hpp"
#include "sql/rows.hpp"

namespace trestle::sql {

/// Runs the engine's maintenance for the tables that this process writes. Nothing runs before the
/// first such write. Afterwards an idle process wakes when an item expires, and once a minute to
/// look for other processes' items. Thread-safe.
class record_maintenance {
 public:
  /// Refers to its arguments.
  record_maintenance(const row_tables& tables, engine::catalog& catalog);
  record_maintenance(const record_maintenance&) = delete;
  record_maintenance& operator=(const record_maintenance&) = delete;
  /// Runs one pass if it was requested and none has finished, so that expired items are purged even
  /// if only short-lived programs write.
  ~record_maintenance();

  /// Call it after each write. Schedules a pass within two seconds. Does not block.
  void notify_write();
  /// Schedules a pass at once. Does not block.
  void request_pass();

  /// Runs batches on the calling thread until `table` has no pending deletion. After an error, or
  /// once `context` is cancelled, it returns and leaves the rest to the background task.
  void finish_deletion(const ports::call_context& context, std::string_view table);

 private:
  /// Runs one batch for each table that is due. Returns when to run again.
  time_point run_pass(const ports::call_context& context);
  /// Returns the delay until `table` should be examined again.
  std::chrono::milliseconds maintain_table(const ports::call_context& context,
                                           std::string_view table);
  void run_batch(const ports::call_context& context, std::string_view table);

  const row_tables& tables_;
  const storage& source_ = tables_.storage;
  engine::catalog& catalog_;
  /// Whether a write has happened since the last pass started.
  std::atomic<bool> has_new_write_ = false;
  std::atomic<time_point> last_pass_start_{time_point::min()};
  std::atomic<bool> has_finished_pass_ = false;
  scheduled_task task_;
  std::unique_ptr<ports::notifier::subscription> clock_subscription_;
};

}  // namespace trestle::sql
