#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ports/job_store.hpp"
#include "sql/jobs/stored_format.hpp"
#include "sql/migrations.hpp"
#include "sql/storage.hpp"

// Lock order, in every transaction: job rows by position, then record items, then key rows by key,
// then the queue's epoch row. Existing job rows are locked by position, never through the id index.
namespace trestle::sql::jobs {

class statement;

/// How the shared statements refer to the queue tables. Each access path is fixed by a hint,
/// because statistics mislead the optimizer on a table that fills and empties.
struct table_references {
  std::string jobs;
  std::string keys;
  /// For scans in the order of queue, storage state and position.
  std::string jobs_in_order;
  /// For rows given by `job_driver::append_positions`.
  std::string jobs_by_position;
  /// For reads without locks.
  std::string jobs_by_id;
  std::string keys_by_key;
  /// A DELETE from `jobs_by_position`, up to its WHERE clause.
  std::string delete_by_position;
  /// What `decode_record` reads.
  std::string record_columns;
};

struct push_request {
  std::string_view queue;
  std::string_view producer;
  std::span<const ports::new_job> jobs;
};

/// Lets a claim start after rows that were deleted but not yet purged. While `epoch` lasts, no
/// ready or leased job with the sort key of `position` has an id up to that of `position`.
struct scan_cursor {
  job_position position = {};
  std::int64_t epoch = 0;
};

/// Lets a claim skip long runs of leased jobs. For each of `ends`, no job with that sort key and an
/// id up to that id is claimable while the queue has this `epoch`, until the time `valid_until`.
struct leased_ranges {
  /// By ascending sort key.
  std::vector<job_position> ends = {};
  std::int64_t epoch = 0;
  std::int64_t valid_until = 0;
};

/// The ready jobs that a claim examines: those after `cursor` and outside `skipped`.
struct claim_scan {
  std::string_view queue;
  std::size_t limit = 1;
  std::optional<scan_cursor> cursor = {};
  leased_ranges skipped = {};
};

/// What a `claim_scan` observes besides its jobs.
struct scan_summary {
  std::int64_t time = 0;
  /// Of the delayed jobs.
  std::optional<std::int64_t> first_due_time = {};
  /// Of the jobs examined by `read_summary`; 0 for a job without a lease.
  std::optional<std::int64_t> first_lease_end = {};
  /// The queue's epoch, which is read only if the scan skips leased ranges.
  std::int64_t epoch = 0;
  /// False if jobs before the scan's cursor may affect the result.
  bool is_cursor_valid = true;
};

/// Why jobs may have become claimable before the position of an earlier claim.
enum class epoch_cause : std::uint8_t { moved_to_ready, lease_released };

/// The queue operations whose algorithm differs between backends. Thread-safe.
class job_driver {
 public:
  job_driver(storage source, table_references tables)
      : storage_{std::move(source)}, tables_{std::move(tables)} {}
  virtual ~job_driver() = default;

  [[nodiscard]] const storage& get_storage() const noexcept { return storage_; }
  [[nodiscard]] database& get_database() const noexcept { return *storage_.database; }
  [[nodiscard]] const dialect& get_dialect() const noexcept { return storage_.dialect; }
  [[nodiscard]] const table_references& get_tables() const noexcept { return tables_; }

  [[nodiscard]] virtual std::vector<migration> get_migrations() const = 0;

  /// Appends a condition that matches the rows at `positions`: ascending, and between 1 and
  /// `max_position_count`. It may ignore the sort keys. `are_leased` means that the caller has
  /// leased or locked the rows, so they are unlikely to have moved.
  virtual void append_positions(statement& target, std::span<const job_position> positions,
                                bool are_leased) const = 0;

  /// Inserts the jobs and acquires their keys, in the transaction of `writer`.
  virtual std::vector<push_result> insert_jobs(session& writer, const push_request& request) = 0;
  /// `insert_jobs` as a transaction of its own, in the fewest round trips.
  virtual std::vector<push_result> push_jobs(const ports::call_context& context,
                                             const push_request& request) = 0;
  /// `insert_jobs` in the application's transaction, after migrating `tables`. Inserts nothing if
  /// it throws. Returns nothing unless `external` is connected to this database.
  virtual std::optional<std::vector<push_result>> push_external(const ports::call_context& context,
                                                                session& external, migrator& tables,
                                                                const push_request& request) = 0;

  /// Locks the first claimable jobs of `scan`, skipping rows that others have locked, and calls
  /// `visit` with the record columns of each until it returns false, as it must at `scan.limit`.
  /// Sets `summary` before the first call.
  virtual void lock_claimable(session& writer, const claim_scan& scan, scan_summary& summary,
                              detail::function_ref<bool(const row&)> visit) const = 0;
  /// Reads without locks, so it also sees the rows that `lock_claimable` skipped. With a
  /// `scan.limit` of zero, `first_lease_end` may be that of any one job.
  [[nodiscard]] virtual scan_summary read_summary(session& reader,
                                                  const claim_scan& scan) const = 0;

  /// Call it last in each transaction that makes existing jobs claimable.
  virtual void raise_epoch(session& writer, std::string_view queue, epoch_cause cause) const = 0;
  /// A number that every `raise_epoch` changes.
  [[nodiscard]] virtual std::int64_t read_epoch(session& reader, std::string_view queue) const = 0;

  /// Returns an id up to which no push is uncommitted, given the id of a committed job. The default
  /// suits a database with one writer.
  [[nodiscard]] virtual job_id get_commit_horizon(const ports::call_context& /*context*/,
                                                  job_id committed_id) {
    return committed_id;
  }

  // For a database whose scans visit deleted rows. Both are called outside any transaction.

  [[nodiscard]] virtual std::optional<scan_cursor> get_scan_cursor(
      const ports::call_context& /*context*/, std::string_view /*queue*/) {
    return std::nullopt;
  }
  /// `head_scan_duration` is zero if the claim used a valid cursor.
  virtual void record_claim(std::string_view /*queue*/,
                            std::span<const ports::claimed_job> /*claimed*/,
                            std::chrono::nanoseconds /*head_scan_duration*/) {}

 private:
  storage storage_;
  table_references tables_;
};

/// One queue in a driver's tables.
struct queue_ref {
  job_driver& driver;
  std::string_view name;
};

}  // namespace trestle::sql::jobs
