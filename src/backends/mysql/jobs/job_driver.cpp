#include "backends/mysql/jobs/job_driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "backends/mysql/jobs/external_push.hpp"
#include "backends/mysql/jobs/insert.hpp"
#include "backends/mysql/jobs/scan_cursors.hpp"
#include "backends/mysql/jobs/statements.hpp"
#include "sql/jobs/statement.hpp"
#include "sql/scalar.hpp"

namespace trestle::mysql {
namespace {

using sql::jobs::claim_scan;
using sql::jobs::job_position;
using sql::jobs::push_request;
using sql::jobs::scan_summary;

/// Appends a condition on the ids of `positions`. The server reads consecutive ids much faster as a
/// range, but that also locks the first existing row after its end, out of order. So a range omits
/// its last id, and `allows_ranges` must be false if other transactions may have deleted the rows.
void append_id_condition(std::string& text, std::span<const job_position> positions,
                         bool allows_ranges) {
  constexpr std::size_t min_range_size = 4;
  std::string id_list;
  text += '(';
  for (std::size_t first = 0, end = 1; first < positions.size(); first = end++) {
    while (end < positions.size() && positions[end].id == positions[end - 1].id + 1) ++end;
    if (allows_ranges && end - first >= min_range_size) {
      fmt::format_to(std::back_inserter(text), "id BETWEEN {} AND {} OR ", positions[first].id,
                     positions[end - 2].id);
      first = end - 1;
    }
    for (; first < end; ++first) {
      fmt::format_to(std::back_inserter(id_list), "{}{}", id_list.empty() ? "" : ",",
                     positions[first].id);
    }
  }
  text.append("id IN (").append(id_list).append("))");
}

/// A condition, starting with " AND", that excludes the leased ranges of `scan`.
std::string format_range_exclusion(const claim_scan& scan) {
  std::string text;
  for (const auto& [sort_key, id] : scan.skipped.ends) {
    fmt::format_to(std::back_inserter(text),
                   " AND (sort_key <> {0} OR sort_key = {0} AND id > {1})", sort_key, id);
  }
  return text;
}

/// Decodes the four columns that end each scan statement, from `column` on.
scan_summary decode_summary(const sql::row& result, int column) {
  return {.time = result.integer(column),
          .first_due_time = sql::get_optional_integer(result, column + 1),
          .epoch = result.integer(column + 2),
          .is_cursor_valid = result.integer(column + 3) != 0};
}

class mysql_job_driver final : public sql::jobs::job_driver {
 public:
  mysql_job_driver(const sql::storage& source, job_statements statements)
      : job_driver{source, statements.tables}, statements_{std::move(statements)} {}

  [[nodiscard]] std::vector<sql::migration> get_migrations() const override {
    return statements_.migrations;
  }

  void append_positions(sql::jobs::statement& target, std::span<const job_position> positions,
                        bool are_leased) const override {
    const auto have_equal_sort_keys = [](job_position left, job_position right) {
      return left.sort_key == right.sort_key;
    };
    std::string text;
    for (const auto group : std::views::chunk_by(positions, have_equal_sort_keys)) {
      fmt::format_to(std::back_inserter(text), "{}sort_key = {} AND ", text.empty() ? "(" : " OR ",
                     group.front().sort_key);
      append_id_condition(text, group, are_leased);
    }
    // Unless a statement reads a column outside the primary key, the optimizer may scan the whole
    // lane or index, and wait for rows that other transactions have locked.
    target << text << ") AND fence >= 0";
  }

  std::vector<push_result> insert_jobs(sql::session& writer, const push_request& request) override {
    return job_inserter{*this, statements_, request}.insert(writer, false);
  }

  std::vector<push_result> push_jobs(const ports::call_context& context,
                                     const push_request& request) override {
    if (job_inserter inserter{*this, statements_, request}; inserter.is_one_statement()) {
      return {inserter.commit_one(context)};
    }
    std::vector<push_result> results;
    get_database().write(context, [&](sql::session& writer) {
      results = job_inserter{*this, statements_, request}.insert(writer, true);
    });
    return results;
  }

  std::optional<std::vector<push_result>> push_external(const ports::call_context& context,
                                                        sql::session& external,
                                                        sql::migrator& tables,
                                                        const push_request& request) override {
    return external_pusher_.push(context, external, tables, request);
  }

  void lock_claimable(sql::session& writer, const claim_scan& scan, scan_summary& summary,
                      detail::function_ref<bool(const sql::row&)> visit) const override {
    const std::string is_claimable =
        scan.cursor ? fmt::format(" AND lease_until <= {}", get_dialect().current_time) : "";
    bool is_first_row = true;
    run_scan(writer, statements_.lock_claimable, scan, is_claimable, [&](const sql::row& result) {
      if (std::exchange(is_first_row, false)) {
        summary = decode_summary(result, sql::jobs::record_column_count);
      }
      return visit(result);
    });
  }

  [[nodiscard]] scan_summary read_summary(sql::session& reader,
                                          const claim_scan& scan) const override {
    scan_summary summary;
    run_scan(reader, scan.limit == 0 ? statements_.select_any_summary : statements_.select_summary,
             scan, "", [&](const sql::row& result) {
               summary = decode_summary(result, 1);
               summary.first_lease_end = sql::get_optional_integer(result, 0);
               return true;
             });
    return summary;
  }

  void raise_epoch(sql::session& writer, std::string_view queue,
                   sql::jobs::epoch_cause cause) const override {
    const bool is_release = cause == sql::jobs::epoch_cause::lease_released;
    writer.defer(is_release ? statements_.count_release : statements_.count_move_to_ready,
                 std::array{sql::parameter{queue}});
  }

  [[nodiscard]] std::int64_t read_epoch(sql::session& reader,
                                        std::string_view queue) const override {
    const std::string select = "SELECT " + statements_.select_epoch;
    return sql::query_integer(reader, select, std::array{sql::parameter{queue}}).value();
  }

  [[nodiscard]] job_id get_commit_horizon(const ports::call_context& context,
                                          job_id committed_id) override {
    return cursors_.get_commit_horizon(context, committed_id);
  }

  [[nodiscard]] std::optional<sql::jobs::scan_cursor> get_scan_cursor(
      const ports::call_context& context, std::string_view queue) override {
    return cursors_.get_cursor(context, queue);
  }

  void record_claim(std::string_view queue, std::span<const ports::claimed_job> claimed,
                    std::chrono::nanoseconds head_scan_duration) override {
    cursors_.record_claim(queue, claimed, head_scan_duration);
  }

 private:
  /// Runs one of the scan statements. A job before the cursor makes it invalid if it is outside the
  /// leased ranges and meets `invalidating_condition`.
  void run_scan(sql::session& reader, std::string_view format, const claim_scan& scan,
                std::string_view invalidating_condition,
                detail::function_ref<bool(const sql::row&)> visit) const {
    std::string filter = format_range_exclusion(scan);
    std::string cursor_validity = "1";
    if (scan.cursor) {
      const auto [sort_key, id] = scan.cursor->position;
      cursor_validity = fmt::format(fmt::runtime(statements_.check_cursor), scan.cursor->epoch,
                                    sort_key, std::string{filter}.append(invalidating_condition));
      filter += fmt::format(" AND (sort_key > {0} OR sort_key = {0} AND id > {1})", sort_key, id);
    }
    const std::string_view epoch =
        scan.skipped.ends.empty() ? "0" : std::string_view{statements_.select_epoch};
    const std::string select =
        fmt::format(fmt::runtime(format), filter, scan.limit, epoch, cursor_validity);
    const auto parameter_count = static_cast<std::size_t>(std::ranges::count(select, '?'));
    reader.query(select, std::vector<sql::parameter>(parameter_count, scan.queue), visit);
  }

  job_statements statements_;
  scan_cursors cursors_{get_database(), statements_};
  external_pusher external_pusher_{*this, statements_};
};

}  // namespace

std::unique_ptr<sql::jobs::job_driver> make_job_driver(const sql::storage& source) {
  return std::make_unique<mysql_job_driver>(source, job_statements{source.table_prefix});
}

}  // namespace trestle::mysql
