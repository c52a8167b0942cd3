#include "backends/sqlite/jobs/statements.hpp"

#include <fmt/format.h>

namespace trestle::sqlite {

job_statements::job_statements(std::string_view table_prefix) {
  const std::string jobs = fmt::format("{}jobs", table_prefix);
  const std::string keys = fmt::format("{}job_keys", table_prefix);
  const std::string payloads = fmt::format("{}job_payloads", table_prefix);
  const std::string columns =
      fmt::format("{}, IFNULL(payload, (SELECT payload FROM {} WHERE job_id = id))",
                  sql::jobs::metadata_columns, payloads);
  const std::string first_due_time = fmt::format(
      "(SELECT sort_key FROM {0} INDEXED BY {0}_in_order WHERE queue = ?1 AND lane = 1 "
      "ORDER BY sort_key LIMIT 1)",
      jobs);
  const auto expand = [&](std::string_view text) {
    return fmt::format(fmt::runtime(text), fmt::arg("jobs", jobs), fmt::arg("keys", keys),
                       fmt::arg("payloads", payloads), fmt::arg("columns", columns),
                       fmt::arg("first_due_time", first_due_time));
  };

  migrations.push_back({.version = 1,
                        .schema_changes = {{expand(R"(CREATE TABLE IF NOT EXISTS {jobs} (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  queue BLOB NOT NULL,
  lane INT NOT NULL DEFAULT 0,
  sort_key INT NOT NULL DEFAULT 0,
  priority INT NOT NULL DEFAULT 0,
  lease_until INT NOT NULL DEFAULT 0,
  attempts INT NOT NULL DEFAULT 0,
  fence INT NOT NULL DEFAULT 0,
  cancelled INT NOT NULL DEFAULT 0,
  pushed_at INT NOT NULL,
  due_at INT NOT NULL DEFAULT 0,
  taken_at INT NOT NULL DEFAULT 0,
  finished_at INT NOT NULL DEFAULT 0,
  pushed_by BLOB,
  taken_by BLOB,
  dedup_key BLOB,
  status BLOB,
  last_error BLOB,
  payload BLOB
) STRICT)"),
                                            jobs}}});
  migrations.back().schema_changes.append_range(std::vector<sql::schema_change>{
      {expand("CREATE INDEX IF NOT EXISTS {jobs}_in_order ON {jobs} (queue, lane, sort_key)")},
      {expand(R"(CREATE TABLE IF NOT EXISTS {keys} (
  queue BLOB NOT NULL,
  dedup_key BLOB NOT NULL,
  job_id INT NOT NULL,
  PRIMARY KEY (queue, dedup_key)
) STRICT, WITHOUT ROWID)"),
       keys},
      {expand("CREATE TABLE IF NOT EXISTS {payloads} (job_id INTEGER PRIMARY KEY, "
              "payload BLOB NOT NULL) STRICT"),
       payloads},
      {expand(
          "CREATE TRIGGER IF NOT EXISTS {payloads}_follow AFTER DELETE ON {jobs} "
          "WHEN old.payload IS NULL BEGIN DELETE FROM {payloads} WHERE job_id = old.id; END")}});

  tables = {.jobs = jobs,
            .keys = keys,
            .jobs_in_order = expand("{jobs} INDEXED BY {jobs}_in_order"),
            .jobs_by_position = expand("{jobs} NOT INDEXED"),
            .jobs_by_id = expand("{jobs} NOT INDEXED"),
            .keys_by_key = keys,
            .delete_by_position = expand("DELETE FROM {jobs} NOT INDEXED"),
            .record_columns = columns};

  insert_job = expand(R"(
    INSERT INTO {jobs} (queue, pushed_at, pushed_by, lane, sort_key, priority, dedup_key, status,
                        payload)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?))");
  insert_payload = expand("INSERT INTO {payloads} (job_id, payload) VALUES (?, ?)");
  delete_job = expand("DELETE FROM {jobs} WHERE id = ?");

  // The epoch row of a queue has the empty key, which no job can have.
  raise_epoch = expand(R"(
    INSERT INTO {keys} (queue, dedup_key, job_id) VALUES (?, X'', 1)
    ON CONFLICT DO UPDATE SET job_id = job_id + 1)");
  select_epoch = expand("SELECT job_id FROM {keys} WHERE queue = ? AND dedup_key = X''");

  sort_key_range.select_claimable = expand(R"(
    SELECT {columns}, {first_due_time} FROM {jobs} INDEXED BY {jobs}_in_order
    WHERE queue = ?1 AND lane = 0 AND sort_key BETWEEN ?2 AND ?3 AND lease_until <= ?4
    ORDER BY sort_key, id)");
  sort_key_range.select_summary = expand(R"(
    SELECT MIN(lease_until), {first_due_time} FROM {jobs} INDEXED BY {jobs}_in_order
    WHERE queue = ?1 AND lane = 0 AND sort_key BETWEEN ?2 AND ?3)");
  id_range.select_claimable = expand(R"(
    SELECT {columns}, {first_due_time} FROM {jobs} INDEXED BY {jobs}_in_order
    WHERE queue = ?1 AND lane = 0 AND sort_key = ?2 AND id > ?3 AND lease_until <= ?4
    ORDER BY id)");
  id_range.select_summary = expand(R"(
    SELECT MIN(lease_until), {first_due_time} FROM {jobs} INDEXED BY {jobs}_in_order
    WHERE queue = ?1 AND lane = 0 AND sort_key = ?2 AND id > ?3)");
  select_any_summary = expand(R"(
    SELECT (SELECT lease_until FROM {jobs} INDEXED BY {jobs}_in_order
            WHERE queue = ?1 AND lane = 0 LIMIT 1), {first_due_time})");
}

}  // namespace trestle::sqlite
