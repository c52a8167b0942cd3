#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "backends/mysql/jobs/statements.hpp"
#include "sql/jobs/job_driver.hpp"
#include "sql/jobs/statement.hpp"

namespace trestle::mysql {

/// Performs one attempt at one push.
class job_inserter {
 public:
  /// `time`, if given, is a recent time of the server, which the jobs use as their push time.
  job_inserter(sql::jobs::job_driver& driver, const job_statements& statements,
               const sql::jobs::push_request& request, std::optional<std::int64_t> time = {})
      : driver_{driver},
        statements_{statements},
        request_{request},
        given_time_{time},
        time_{time} {}

  /// Whether the push is one statement, and so cannot fail halfway.
  [[nodiscard]] bool is_one_statement() const;

  /// Inserts the jobs and acquires their keys. With `ends_transaction`, the commit may travel with
  /// the last statement.
  std::vector<push_result> insert(sql::session& writer, bool ends_transaction);

  /// Runs a push that `is_one_statement` as a transaction of its own, in one round trip.
  push_result commit_one(const ports::call_context& context);

 private:
  using job_span = std::span<const ports::new_job>;

  void build_insert(sql::jobs::statement& insert, job_span jobs) const;
  void insert_chunk(sql::session& writer, job_span jobs, std::span<push_result> results,
                    bool ends_transaction);
  [[nodiscard]] bool try_bulk_insert(sql::session& writer, job_span jobs,
                                     std::span<push_result> results) const;
  void delete_duplicate(sql::session& writer, const ports::new_job& job, job_id id) const;

  sql::jobs::job_driver& driver_;
  const job_statements& statements_;
  const sql::jobs::push_request& request_;
  std::optional<std::int64_t> given_time_;
  /// Absent while each statement evaluates the time itself.
  std::optional<std::int64_t> time_;
  bool holds_barrier_ = false;
};

}  // namespace trestle::mysql
