#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "command_error.hpp"
#include "global_options.hpp"
#include "trestle/job_info.hpp"
#include "trestle/queue_options.hpp"

// `trestle queue ...`
namespace trestle::cli {

/// Each command reads only the options that it declares.
struct queue_arguments {
  /// Empty for every queue, where NAME is optional.
  std::string name = {};
  queue_options settings = {};

  std::optional<std::string> payload = {};
  push_options push = {};
  bool is_binary = false;

  std::int64_t count = 1;
  std::chrono::milliseconds timeout = {};

  std::vector<std::string> command = {};
  int thread_count = 1;
  bool drain = false;

  bool watch = false;
  std::chrono::milliseconds interval = std::chrono::seconds{1};

  job_id id = 0;
  std::vector<job_id> ids = {};
  std::optional<std::string> new_status = {};
  std::int64_t limit = 100;
  std::optional<std::chrono::milliseconds> older_than = {};

  std::string source_url = {};
  std::string source_table = "queue";
  std::string ledger_table = "trestle_adopted";
};

exit_code push_jobs(const global_options& options, const queue_arguments& arguments);
exit_code take_jobs(const global_options& options, const queue_arguments& arguments);
exit_code run_worker(const global_options& options, const queue_arguments& arguments);

exit_code show_stats(const global_options& options, const queue_arguments& arguments);
exit_code peek_jobs(const global_options& options, const queue_arguments& arguments);
exit_code show_job(const global_options& options, const queue_arguments& arguments);
exit_code show_dead_letters(const global_options& options, const queue_arguments& arguments);

exit_code cancel_jobs(const global_options& options, const queue_arguments& arguments);
exit_code redrive_jobs(const global_options& options, const queue_arguments& arguments);
exit_code clear_queue(const global_options& options, const queue_arguments& arguments);
exit_code clean_up_queues(const global_options& options, const queue_arguments& arguments);

exit_code adopt_jobs(const global_options& options, const queue_arguments& arguments);

}  // namespace trestle::cli
