#include "backends/mysql/jobs/statements.hpp"

#include <fmt/format.h>

#include "backends/mysql/dialect.hpp"

namespace trestle::mysql {

job_statements::job_statements(std::string_view table_prefix) {
  const std::string jobs = fmt::format("{}jobs", table_prefix);
  const std::string keys = fmt::format("{}job_keys", table_prefix);
  const std::string columns = fmt::format("{}, payload", sql::jobs::metadata_columns);
  const std::string first_due_time = fmt::format(
      "(SELECT sort_key FROM {} FORCE INDEX (PRIMARY) WHERE queue = ? AND lane = 1 "
      "ORDER BY sort_key LIMIT 1)",
      jobs);
  const std::string epoch_row = fmt::format(
      "{} FORCE INDEX (PRIMARY) WHERE queue = ? AND lane = -1 AND sort_key = 0 AND id = -1", jobs);

  const auto expand = [&](std::string_view text) {
    std::string expanded =
        fmt::format(fmt::runtime(text), fmt::arg("jobs", jobs), fmt::arg("keys", keys),
                    fmt::arg("columns", columns), fmt::arg("now", get_dialect().current_time),
                    fmt::arg("first_due_time", first_due_time), fmt::arg("epoch_row", epoch_row));
    return expanded.erase(0, expanded.find_first_not_of("\n "));
  };

  // `taken_by` has a fixed size, so that a claim updates its rows in place and splits no page.
  const std::string create_jobs = expand(R"(CREATE TABLE IF NOT EXISTS {jobs} (
  id BIGINT NOT NULL AUTO_INCREMENT,
  queue VARBINARY(255) NOT NULL,
  lane TINYINT NOT NULL DEFAULT 0,
  sort_key BIGINT NOT NULL DEFAULT 0,
  priority INT NOT NULL DEFAULT 0,
  lease_until BIGINT NOT NULL DEFAULT 0,
  attempts INT NOT NULL DEFAULT 0,
  fence BIGINT NOT NULL DEFAULT 0,
  cancelled TINYINT NOT NULL DEFAULT 0,
  pushed_at BIGINT NOT NULL,
  due_at BIGINT NOT NULL DEFAULT 0,
  taken_at BIGINT NOT NULL DEFAULT 0,
  finished_at BIGINT NOT NULL DEFAULT 0,
  pushed_by VARBINARY(255),
  taken_by BINARY(64) NOT NULL DEFAULT '',
  dedup_key VARBINARY(255),
  status VARBINARY(4096),
  last_error VARBINARY(4096),
  payload MEDIUMBLOB NOT NULL,
  PRIMARY KEY (queue, lane, sort_key, id),
  KEY by_id (id)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC)");
  const std::string create_keys = expand(R"(CREATE TABLE IF NOT EXISTS {keys} (
  queue VARBINARY(255) NOT NULL,
  dedup_key VARBINARY(255) NOT NULL,
  job_id BIGINT NOT NULL,
  PRIMARY KEY (queue, dedup_key)
) ENGINE=InnoDB)");
  const std::string create_insert_barrier =
      expand("INSERT IGNORE INTO {keys} (queue, dedup_key, job_id) VALUES ('', '', 0)");
  migrations.push_back({.version = 1,
                        .schema_changes = {{create_jobs, jobs}, {create_keys, keys}},
                        .data_changes = {create_insert_barrier}});

  tables = {.jobs = jobs,
            .keys = keys,
            .jobs_in_order = expand("{jobs} FORCE INDEX (PRIMARY)"),
            .jobs_by_position = expand("{jobs} FORCE INDEX (PRIMARY)"),
            .jobs_by_id = expand("{jobs} FORCE INDEX (by_id)"),
            .keys_by_key = expand("{keys} FORCE INDEX (PRIMARY)"),
            // Only the multiple-table form of DELETE takes an index hint.
            .delete_by_position = expand("DELETE {jobs} FROM {jobs} FORCE INDEX (PRIMARY)"),
            .record_columns = columns};

  enter_insert_barrier = expand(
      "(SELECT COALESCE(MAX(job_id), 0) FROM {keys} WHERE queue = '' AND dedup_key = '' "
      "LOCK IN SHARE MODE)");
  probe_insert_barrier =
      expand("SELECT 1 FROM {keys} WHERE queue = '' AND dedup_key = '' FOR UPDATE SKIP LOCKED");

  count_move_to_ready = expand(R"(
    INSERT INTO {jobs} (queue, lane, id, pushed_at, payload) VALUES (?, -1, -1, 0, '')
    ON DUPLICATE KEY UPDATE fence = fence + 1)");
  count_release = expand(R"(
    INSERT INTO {jobs} (queue, lane, id, pushed_at, payload) VALUES (?, -1, -1, 0, '')
    ON DUPLICATE KEY UPDATE due_at = due_at + 1)");
  select_epoch = expand("(SELECT COALESCE(MAX(fence + due_at), -1) FROM {epoch_row})");

  lock_claimable = expand(R"(
    SELECT {columns}, {now}, {first_due_time}, {{2}}, {{3}}
    FROM {jobs} FORCE INDEX (PRIMARY)
    WHERE queue = ? AND lane = 0{{0}} AND lease_until <= {now}
    ORDER BY sort_key, id LIMIT {{1}} FOR UPDATE SKIP LOCKED)");
  select_summary = expand(R"(
    SELECT (SELECT MIN(lease_until) FROM {jobs} FORCE INDEX (PRIMARY)
            WHERE queue = ? AND lane = 0{{0}}),
           {now}, {first_due_time}, {{2}}, {{3}})");
  select_any_summary = expand(R"(
    SELECT (SELECT lease_until FROM {jobs} FORCE INDEX (PRIMARY)
            WHERE queue = ? AND lane = 0{{0}} LIMIT 1),
           {now}, {first_due_time}, {{2}}, {{3}})");

  // In descending order, because a scan ends only at a row that is not deleted.
  check_cursor = expand(R"(
    (SELECT fence FROM {epoch_row}) <=> {{0}} AND
    (SELECT id FROM {jobs} FORCE INDEX (PRIMARY)
     WHERE queue = ? AND lane = 0 AND sort_key < {{1}}{{2}}
     ORDER BY sort_key DESC, id DESC LIMIT 1) IS NULL)");
  select_cursor_limit = expand(R"(
    SELECT (SELECT fence FROM {epoch_row}),
           (SELECT id FROM {jobs} FORCE INDEX (PRIMARY)
            WHERE queue = ? AND lane = 0 AND sort_key = {{0}} AND id > {{1}} ORDER BY id LIMIT 1))");
}

}  // namespace trestle::mysql
