#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/jobs/job_driver.hpp"
#include "sql/migrations.hpp"

namespace trestle::sqlite {

/// The queue statements of SQLite, for one table prefix.
struct job_statements {
  explicit job_statements(std::string_view table_prefix);

  std::vector<sql::migration> migrations;
  sql::jobs::table_references tables;

  std::string insert_job;
  std::string insert_payload;
  std::string delete_job;
  std::string raise_epoch;
  std::string select_epoch;

  /// Statements on one part of a queue's ready jobs. Their parameters are the queue and two bounds.
  struct segment {
    /// Selects the record columns and the first due time. A fourth parameter is the current time.
    std::string select_claimable;
    /// Selects the first lease end and the first due time.
    std::string select_summary;
  };
  /// The bounds are the lowest and the highest sort key.
  segment sort_key_range;
  /// The bounds are a sort key and the id after which the part starts.
  segment id_range;
  /// Like `select_summary` for the whole queue, with the lease end of any one job.
  std::string select_any_summary;
};

}  // namespace trestle::sqlite
