#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "core/fail.hpp"
#include "io/console.hpp"
#include "io/interruption.hpp"
#include "queue/jobs.hpp"
#include "trestle/detail/function_ref.hpp"

namespace trestle::cli {
namespace {

/// Runs `change` with a progress line, stops it between batches at an interruption, and reports
/// how many jobs it changed, also on failure. `estimated_total` is zero if unknown.
std::int64_t modify_in_batches(const global_options& options, std::string_view verb,
                               std::int64_t estimated_total,
                               detail::function_ref<void(const batch_observer&)> change) {
  std::int64_t changed_count = 0;
  const auto format_summary = [&] {
    return fmt::format("{} {}", verb, format_count(changed_count, "job"));
  };
  try {
    std::mutex mutex;
    progress_meter meter{"job"};
    install_interrupt_handler();
    change([&](std::int64_t job_count) {
      const std::scoped_lock lock{mutex};
      changed_count += job_count;
      meter.update_with_total(changed_count, estimated_total);
      check_interruption();
    });
  } catch (...) {
    rethrow_with_context(format_summary() + " so far, and can be run again");
  }
  print_summary(options, format_summary(), {{verb, changed_count}});
  return changed_count;
}

/// Why `cancel` or `redrive` returned false for a job.
std::string describe_refusal(const std::optional<stored_job<std::string>>& job) {
  if (!job) return "it is not in this queue";
  if (job->state == job_state::dead && !job->key.empty()) {
    return fmt::format("another ready, delayed or leased job holds its key {}",
                       quote_excerpt(job->key));
  }
  return fmt::format("it is {}", to_string(job->state));
}

/// Applies `change` to each of `ids`, and prints the reason for each refusal.
exit_code modify_each_job(const global_options& options, const raw_queue& jobs,
                          std::span<const job_id> ids, std::string_view verb,
                          bool (raw_queue::*change)(job_id) const) {
  const auto modify_each = [&](const batch_observer& report) {
    for (const job_id id : ids) {
      const bool changed = (jobs.*change)(id);
      if (!changed) {
        print_message(
            fmt::format("job {} was not {}: {}", id, verb, describe_refusal(jobs.find(id))));
      }
      report(changed ? 1 : 0);
    }
  };
  return make_exit_code(modify_in_batches(options, verb, std::ssize(ids), modify_each) ==
                        std::ssize(ids));
}

queue_stats read_stats_for_progress(const raw_queue& jobs) {
  return progress_meter::is_visible() ? jobs.stats() : queue_stats{};
}

}  // namespace

exit_code cancel_jobs(const global_options& options, const queue_arguments& arguments) {
  const raw_queue jobs = open_queue(options.open_existing_database(), arguments);
  options.confirm_action(fmt::format("cancel {} of the queue {}",
                                     format_count(std::ssize(arguments.ids), "job"),
                                     quote_excerpt(arguments.name)));
  return modify_each_job(options, jobs, arguments.ids, "cancelled", &raw_queue::cancel);
}

exit_code redrive_jobs(const global_options& options, const queue_arguments& arguments) {
  const raw_queue jobs = open_queue(options.open_existing_database(), arguments);
  if (!arguments.ids.empty()) {
    return modify_each_job(options, jobs, arguments.ids, "redriven", &raw_queue::redrive);
  }
  modify_in_batches(options, "redriven", read_stats_for_progress(jobs).dead,
                    [&](const batch_observer& report) { jobs.redrive_all(report); });
  if (const auto remaining = jobs.dead_letters(1);
      !remaining.empty() && !remaining[0].key.empty()) {
    print_message(fmt::format("some jobs are still dead, such as job {}: {}", remaining[0].id,
                              describe_refusal(remaining[0])));
  }
  return exit_code::success;
}

exit_code clear_queue(const global_options& options, const queue_arguments& arguments) {
  const raw_queue jobs = open_queue(options.open_existing_database(), arguments);
  options.confirm_action(
      fmt::format("remove every job of the queue {}", quote_excerpt(arguments.name)));
  const queue_stats counts = read_stats_for_progress(jobs);
  modify_in_batches(options, "removed", counts.ready + counts.delayed + counts.leased + counts.dead,
                    [&](const batch_observer& report) { jobs.clear(report); });
  return exit_code::success;
}

exit_code clean_up_queues(const global_options& options, const queue_arguments& arguments) {
  const database db = options.open_existing_database();
  options.confirm_action(fmt::format(
      "remove the finished jobs of {} {}",
      arguments.name.empty() ? "every queue" : "the queue " + quote_excerpt(arguments.name),
      arguments.older_than ? "that are older than --older-than" : "whose retention has expired"));
  modify_in_batches(options, "removed", 0, [&](const batch_observer& report) {
    if (arguments.name.empty()) {
      cleanup_queues(db, arguments.older_than, report);
    } else {
      open_queue(db, arguments).cleanup(arguments.older_than, report);
    }
  });
  return exit_code::success;
}

}  // namespace trestle::cli
