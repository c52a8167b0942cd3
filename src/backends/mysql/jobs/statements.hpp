#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/jobs/job_driver.hpp"
#include "sql/migrations.hpp"

namespace trestle::mysql {

/// The queue statements of MySQL and MariaDB, for one table prefix. Every `?` is the queue name.
struct job_statements {
  explicit job_statements(std::string_view table_prefix);

  std::vector<sql::migration> migrations;
  sql::jobs::table_references tables;

  /// An expression that is 0, and takes a shared lock on the insert barrier.
  std::string enter_insert_barrier;
  /// Returns a row if no transaction holds the insert barrier.
  std::string probe_insert_barrier;

  // The epoch row counts moves to the ready state in `fence`, and released leases in `due_at`.
  // Scan cursors depend on the first count, and leased ranges on the sum.
  std::string count_move_to_ready;
  std::string count_release;
  std::string select_epoch;

  // The rest are format strings. {0} is a condition on the rows to examine, {1} the row limit, {2}
  // the epoch or 0, and {3} the validity of the cursor or 1. Each query ends in the same four
  // columns: the time, the first due time, {2} and {3}.

  /// Starts with the record columns.
  std::string lock_claimable;
  /// Starts with the first lease end.
  std::string select_summary;
  /// Starts with the lease end of any one job.
  std::string select_any_summary;

  /// An expression. {0} is the epoch of a cursor, {1} its sort key, and {2} a condition on the
  /// jobs of a higher priority that make it invalid.
  std::string check_cursor;
  /// Selects the count of moves, and the first id with the sort key {0} after the id {1}.
  std::string select_cursor_limit;
};

}  // namespace trestle::mysql
