#include <algorithm>
#include <initializer_list>

#include "core/fail.hpp"
#include "io/console.hpp"
#include "io/interruption.hpp"
#include "queue/jobs.hpp"

namespace trestle::cli {
namespace {

row read_stats_row(const database& db, const std::string& name) {
  const queue_stats counts = db.queue<std::string>(name).stats();
  return {{"queue", name},           {"ready", counts.ready}, {"delayed", counts.delayed},
          {"leased", counts.leased}, {"dead", counts.dead},   {"oldest_age", counts.oldest_age}};
}

std::vector<row> read_stats_rows(const database& db, const queue_arguments& arguments) {
  if (!arguments.name.empty()) return {read_stats_row(db, arguments.name)};
  std::vector<row> rows;
  for (const std::string& name : list_queues(db)) rows.push_back(read_stats_row(db, name));
  return rows;
}

/// Prints only `columns`, or with --json every field.
void print_jobs(const global_options& options, std::span<const stored_job<std::string>> jobs,
                std::initializer_list<std::string_view> columns) {
  std::vector<row> rows;
  for (const job_record& job : jobs) {
    row& cells = rows.emplace_back(make_job_row(job));
    if (options.json) continue;
    std::erase_if(cells,
                  [&](const cell& each) { return std::ranges::count(columns, each.name) == 0; });
  }
  print_rows(options, rows);
}

[[noreturn]] void fail_unknown_job(const queue_arguments& arguments) {
  throw command_error{
      exit_code::no_result,
      fmt::format("the queue {} has no job {}", quote_excerpt(arguments.name), arguments.id)};
}

}  // namespace

row make_job_row(const job_record& job) {
  return {{"id", job.id},
          {"state", to_string(job.state)},
          {"priority", job.priority},
          {"attempt", job.attempt},
          {"fence", job.fence},
          {"key", job.key},
          {"status", job.status},
          {"pushed_by", job.pushed_by},
          {"pushed_at", job.pushed_at},
          {"due_at", job.due_at},
          {"taken_by", job.taken_by},
          {"taken_at", job.taken_at},
          {"finished_at", job.finished_at},
          {"last_error", job.last_error},
          {"payload", job.payload}};
}

exit_code show_stats(const global_options& options, const queue_arguments& arguments) {
  const database db = options.open_existing_database();
  while (true) {
    const auto rows = read_stats_rows(db, arguments);
    if (arguments.watch && !options.json && is_stdout_terminal()) print_output("\x1b[H\x1b[2J");
    print_rows(options, rows);
    if (rows.empty()) print_hint("no queue holds a job");
    if (!arguments.watch) return exit_code::success;
    if (!sleep_unless_interrupted(arguments.interval))
      throw command_error{exit_code::interrupted, ""};
  }
}

exit_code peek_jobs(const global_options& options, const queue_arguments& arguments) {
  const auto jobs = open_queue(options.open_existing_database(), arguments)
                        .peek(static_cast<std::size_t>(arguments.count));
  print_jobs(options, jobs, {"id", "priority", "attempt", "pushed_at", "payload"});
  if (jobs.empty()) print_hint("no job is ready");
  return make_exit_code(!jobs.empty());
}

exit_code show_job(const global_options& options, const queue_arguments& arguments) {
  const raw_queue jobs = open_queue(options.open_existing_database(), arguments);
  if (arguments.new_status && !jobs.set_status(arguments.id, *arguments.new_status))
    fail_unknown_job(arguments);
  const auto found = jobs.find(arguments.id);
  if (!found) fail_unknown_job(arguments);
  print_row(options, make_job_row(*found));
  return exit_code::success;
}

exit_code show_dead_letters(const global_options& options, const queue_arguments& arguments) {
  const auto limit = static_cast<std::size_t>(arguments.limit);
  auto jobs =
      open_queue(options.open_existing_database(), arguments).dead_letters(limit + 1, arguments.id);
  const bool has_more = jobs.size() > limit;
  if (has_more) jobs.pop_back();
  print_jobs(options, jobs, {"id", "attempt", "finished_at", "last_error", "payload"});
  if (jobs.empty()) print_hint("no job is dead");
  if (has_more) print_message(fmt::format("there are more: add --after {}", jobs.back().id));
  return exit_code::success;
}

}  // namespace trestle::cli
