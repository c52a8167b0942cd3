#include "backends/sqlite/jobs/job_driver.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <limits>
#include <ranges>
#include <system_error>
#include <utility>

#include "backends/sqlite/external_session.hpp"
#include "backends/sqlite/jobs/statements.hpp"
#include "backends/sqlite/path.hpp"
#include "sql/jobs/keys.hpp"
#include "sql/jobs/statement.hpp"
#include "sql/savepoint.hpp"
#include "sql/scalar.hpp"

namespace trestle::sqlite {
namespace {

using sql::jobs::claim_scan;
using sql::jobs::push_request;
using sql::jobs::scan_summary;

/// SQLite copies a whole row whenever it changes, so a larger payload goes into its own table.
constexpr std::size_t max_inline_payload_size = 4096;

/// The path matters as well as the inode, because it determines the write-ahead log.
struct database_file_id {
  std::filesystem::path path;
  dev_t device = 0;
  ino_t inode = 0;

  bool operator==(const database_file_id&) const = default;
};

std::optional<database_file_id> identify_file(const std::filesystem::path& path) {
  std::error_code failure;
  std::filesystem::path canonical = std::filesystem::canonical(path, failure);
  struct stat status{};
  if (failure || ::stat(canonical.c_str(), &status) != 0) return std::nullopt;
  return database_file_id{std::move(canonical), status.st_dev, status.st_ino};
}

/// Absent unless the main database of `handle` is a file that is still at its path.
std::optional<database_file_id> identify_open_file(sqlite3* handle) {
  int has_moved = 0;
  if (sqlite3_file_control(handle, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved) != SQLITE_OK ||
      has_moved != 0) {
    return std::nullopt;
  }
  return identify_file(sqlite3_db_filename(handle, "main"));
}

class sqlite_job_driver final : public sql::jobs::job_driver {
 public:
  sqlite_job_driver(const sql::storage& source, job_statements statements,
                    std::optional<database_file_id> file)
      : job_driver{source, statements.tables},
        statements_{std::move(statements)},
        file_{std::move(file)} {}

  [[nodiscard]] std::vector<sql::migration> get_migrations() const override {
    return statements_.migrations;
  }

  void append_positions(sql::jobs::statement& target,
                        std::span<const sql::jobs::job_position> positions,
                        bool /*are_leased*/) const override {
    if (positions.size() == 1) {
      target << "id = " << positions.front().id;
      return;
    }
    // One text for every list length, so that the statement is prepared once.
    const auto ids = positions | std::views::transform(&sql::jobs::job_position::id);
    target << "id IN (SELECT value FROM json_each(CAST(";
    target.bind_copy(fmt::format("[{}]", fmt::join(ids, ","))) << " AS TEXT)))";
  }

  std::vector<push_result> insert_jobs(sql::session& writer, const push_request& request) override {
    const std::int64_t time = get_storage().read_time(writer);
    std::vector<push_result> results;
    results.reserve(request.jobs.size());
    for (const ports::new_job& job : request.jobs) {
      results.push_back({.id = insert_job(writer, request, job, time)});
    }
    sql::jobs::deduplicate_jobs(writer, {*this, request.queue}, request.jobs, results,
                                [&](std::size_t /*index*/, job_id id) {
                                  writer.defer(statements_.delete_job,
                                               std::array{sql::parameter{id}});
                                });
    return results;
  }

  std::vector<push_result> push_jobs(const ports::call_context& context,
                                     const push_request& request) override {
    std::vector<push_result> results;
    get_database().write(context,
                         [&](sql::session& writer) { results = insert_jobs(writer, request); });
    return results;
  }

  std::optional<std::vector<push_result>> push_external(const ports::call_context& /*context*/,
                                                        sql::session& external,
                                                        sql::migrator& tables,
                                                        const push_request& request) override {
    const auto* const connection = dynamic_cast<external_session*>(&external);
    if (connection == nullptr || !file_ || identify_open_file(connection->get_handle()) != file_) {
      return std::nullopt;
    }
    return sql::run_in_savepoint(external, [&] {
      // Only this connection can migrate, since the application may hold the one write lock.
      tables.migrate_in_transaction(external);
      return insert_jobs(external, request);
    });
  }

  void lock_claimable(sql::session& writer, const claim_scan& scan, scan_summary& summary,
                      detail::function_ref<bool(const sql::row&)> visit) const override {
    summary = start_summary(writer, scan);
    for_each_segment(scan, [&](const segment& statements, std::int64_t first, std::int64_t second) {
      bool continues = true;
      writer.query(statements.select_claimable,
                   std::array<sql::parameter, 4>{scan.queue, first, second, summary.time},
                   [&](const sql::row& result) {
                     summary.first_due_time =
                         sql::get_optional_integer(result, sql::jobs::record_column_count);
                     return continues = visit(result);
                   });
      return continues;
    });
  }

  [[nodiscard]] scan_summary read_summary(sql::session& reader,
                                          const claim_scan& scan) const override {
    scan_summary summary = start_summary(reader, scan);
    const auto merge_row = [&](const sql::row& result) {
      if (const auto lease_end = sql::get_optional_integer(result, 0)) {
        summary.first_lease_end =
            std::min(*lease_end, summary.first_lease_end.value_or(*lease_end));
      }
      summary.first_due_time = sql::get_optional_integer(result, 1);
      return true;
    };
    if (scan.limit == 0) {
      reader.query(statements_.select_any_summary, std::array{sql::parameter{scan.queue}},
                   merge_row);
      return summary;
    }
    for_each_segment(scan, [&](const segment& statements, std::int64_t first, std::int64_t second) {
      reader.query(statements.select_summary,
                   std::array<sql::parameter, 3>{scan.queue, first, second}, merge_row);
      return true;
    });
    return summary;
  }

  void raise_epoch(sql::session& writer, std::string_view queue,
                   sql::jobs::epoch_cause /*cause*/) const override {
    writer.defer(statements_.raise_epoch, std::array{sql::parameter{queue}});
  }

  [[nodiscard]] std::int64_t read_epoch(sql::session& reader,
                                        std::string_view queue) const override {
    return sql::query_integer(reader, statements_.select_epoch, std::array{sql::parameter{queue}})
        .value_or(0);
  }

 private:
  using segment = job_statements::segment;

  job_id insert_job(sql::session& writer, const push_request& request, const ports::new_job& job,
                    std::int64_t time) const {
    auto state = sql::jobs::storage_state::ready;
    std::int64_t sort_key = sql::jobs::get_sort_key(job.priority);
    if (const auto due_time = sql::jobs::get_due_time(job, time)) {
      state = sql::jobs::storage_state::delayed;
      sort_key = *due_time;
    }
    const bool is_inline = job.payload.size() <= max_inline_payload_size;
    const std::array<sql::parameter, 9> values{
        request.queue,
        time,
        request.producer,
        std::int64_t{std::to_underlying(state)},
        sort_key,
        std::int64_t{job.priority},
        sql::jobs::bound_or_null{job.key}.to_parameter(),
        sql::jobs::bound_or_null{job.status}.to_parameter(),
        is_inline ? sql::parameter{job.payload} : sql::parameter{}};
    const job_id id = writer.execute(statements_.insert_job, values).insert_id;
    if (!is_inline) {
      writer.defer(statements_.insert_payload, std::array<sql::parameter, 2>{id, job.payload});
    }
    return id;
  }

  scan_summary start_summary(sql::session& reader, const claim_scan& scan) const {
    return {.time = get_storage().read_time(reader),
            .epoch = scan.skipped.ends.empty() ? 0 : read_epoch(reader, scan.queue)};
  }

  /// Calls `visit` with the statements and bounds of each part of the ready jobs outside
  /// `scan.skipped`, in order, until it returns false. One statement seeks only one index range.
  void for_each_segment(
      const claim_scan& scan,
      detail::function_ref<bool(const segment&, std::int64_t, std::int64_t)> visit) const {
    std::int64_t lowest_sort_key = std::numeric_limits<std::int64_t>::min();
    for (const auto& [sort_key, id] : scan.skipped.ends) {
      if (!visit(statements_.sort_key_range, lowest_sort_key, sort_key - 1) ||
          !visit(statements_.id_range, sort_key, id)) {
        return;
      }
      lowest_sort_key = sort_key + 1;
    }
    visit(statements_.sort_key_range, lowest_sort_key, std::numeric_limits<std::int64_t>::max());
  }

  job_statements statements_;
  std::optional<database_file_id> file_;
};

}  // namespace

std::unique_ptr<sql::jobs::job_driver> make_job_driver(const sql::storage& source,
                                                       const std::filesystem::path& path) {
  return std::make_unique<sqlite_job_driver>(
      source, job_statements{source.table_prefix},
      path == in_memory ? std::nullopt : identify_file(path));
}

}  // namespace trestle::sqlite
