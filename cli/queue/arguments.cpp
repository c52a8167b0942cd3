#include <memory>

#include "command_groups.hpp"
#include "queue/commands.hpp"

namespace trestle::cli {
namespace {

void declare_job_commands(command& queues, const global_options& options) {
  const auto arguments = std::make_shared<queue_arguments>();
  queues
      .add_subcommand("push", "Add a job, or one for each line of stdin, and print the ids",
                      "trestle queue push mail ada@example.com --delay 10min\n"
                      "trestle queue push mail < addresses.txt\n"
                      "trestle queue push thumbnails --binary < photo.jpg",
                      bind_action(push_jobs, options, arguments))
      .add_required("NAME", arguments->name, "The queue")
      .add_option("PAYLOAD", arguments->payload, "Put -- before one that starts with a hyphen")
      .add_option("--priority", arguments->push.priority, "Higher goes first (0)")
      .add_duration("--delay", arguments->push.delay, "The time until the job is ready (0s)")
      .add_option("--key", arguments->push.key,
                  "Push nothing while a job with this key is unfinished")
      .add_flag("--binary", arguments->is_binary, "Push all of stdin, byte for byte, as one job")
      .add_conflict("--binary", "PAYLOAD");
  queues
      .add_subcommand("take", "Print payloads, and acknowledge each job once its line is read",
                      "trestle queue take mail --wait 5s --count 10",
                      bind_action(take_jobs, options, arguments))
      .add_required("NAME", arguments->name, "The queue")
      .add_duration("--wait", arguments->timeout, "The total time to wait for jobs (0s)")
      .add_count("--count", arguments->count, "The maximum number of jobs (1)");
  queues
      .add_subcommand("work", "Run a command for each job, with the payload on its stdin",
                      "trestle queue work mail --threads 4 -- ./send-mail --from shop\n"
                      "trestle queue work mail --drain -- sh -c 'cat > \"$TRESTLE_JOB_ID.txt\"'",
                      bind_action(run_worker, options, arguments))
      .add_required("NAME", arguments->name, "The queue")
      .add_trailing("COMMAND", arguments->command,
                    "After --: a program and its arguments; exit 0 acks")
      .add_count("--threads", arguments->thread_count, "How many commands run at once (1)")
      .add_duration("--lease", arguments->settings.lease,
                    "How soon a dead worker's jobs return (30s)")
      .add_count("--max-attempts", arguments->settings.max_attempts,
                 "Failures until a job is dead (10)")
      .add_duration("--retry-delay", arguments->settings.retry_delay,
                    "The first backoff, which doubles (1s)")
      .add_flag("--drain", arguments->drain, "Stop when no job is ready, delayed or leased");
}

void declare_queue_inspection(command& queues, const global_options& options) {
  const auto arguments = std::make_shared<queue_arguments>();
  const auto add_watch_options = [&](command& stats) {
    stats.add_flag("--watch", arguments->watch, "Refresh until interrupted")
        .add_duration("--interval", arguments->interval, "The refresh interval (1s)");
  };
  add_watch_options(queues.add_subcommand("list", "Show every queue, with its counts",
                                          "trestle queue list --watch",
                                          bind_action(show_stats, options, arguments)));
  add_watch_options(queues
                        .add_subcommand("stats",
                                        "Count a queue's ready, delayed, leased and dead jobs",
                                        "trestle queue stats mail --json",
                                        bind_action(show_stats, options, arguments))
                        .add_option("NAME", arguments->name, "The queue (all)"));
  queues
      .add_subcommand("peek", "Show the next jobs without taking them",
                      "trestle queue peek mail --count 10",
                      bind_action(peek_jobs, options, arguments))
      .add_required("NAME", arguments->name, "The queue")
      .add_count("--count", arguments->count, "The maximum number of jobs (1)");
  queues
      .add_subcommand("status", "Show every field of a job",
                      "trestle queue status mail 17\ntrestle queue status mail 17 --set checked",
                      bind_action(show_job, options, arguments))
      .add_required("NAME", arguments->name, "The queue")
      .add_required("ID", arguments->id, "The job")
      .add_option("--set", arguments->new_status, "Change its status text first");
  queues
      .add_subcommand("dead", "Show the dead letters", "trestle queue dead mail",
                      bind_action(show_dead_letters, options, arguments))
      .add_required("NAME", arguments->name, "The queue")
      .add_count("--limit", arguments->limit, "The maximum number of jobs (100)")
      .add_option("--after", arguments->id, "Start after this id");
}

void declare_queue_modification(command& queues, const global_options& options) {
  const auto arguments = std::make_shared<queue_arguments>();
  queues
      .add_subcommand("cancel", "Cancel ready, delayed or dead jobs",
                      "trestle queue cancel mail 17 18 --yes",
                      bind_action(cancel_jobs, options, arguments))
      .add_required("NAME", arguments->name, "The queue")
      .add_required("ID", arguments->ids, "The jobs");
  queues
      .add_subcommand("redrive", "Make dead jobs ready again",
                      "trestle queue redrive mail 17\ntrestle queue redrive mail",
                      bind_action(redrive_jobs, options, arguments))
      .add_required("NAME", arguments->name, "The queue")
      .add_option("ID", arguments->ids, "The jobs (all that are dead)");
  queues
      .add_subcommand("clear", "Remove every job of a queue", "trestle queue clear mail --yes",
                      bind_action(clear_queue, options, arguments))
      .add_required("NAME", arguments->name, "The queue");
  queues
      .add_subcommand("cleanup", "Remove finished jobs whose retention has expired",
                      "trestle queue cleanup\ntrestle queue cleanup mail --older-than 1d --yes",
                      bind_action(clean_up_queues, options, arguments))
      .add_option("NAME", arguments->name, "The queue (all)")
      .add_duration("--older-than", arguments->older_than,
                    "Remove all that finished at least this long ago");
  queues
      .add_subcommand("adopt", "Copy the pending rows of a Java db-patterns table, each only once",
                      "trestle queue adopt mail --from mysql://app@db/legacy --table queue",
                      bind_action(adopt_jobs, options, arguments))
      .add_option("NAME", arguments->name, "The queue_name of the rows (all)")
      .add_option("--from", arguments->source_url, "The database that has the table (--url)")
      .add_option("--table", arguments->source_table, "The table (queue)")
      .add_option("--ledger", arguments->ledger_table,
                  "The table that records adopted rows (trestle_adopted)");
}

}  // namespace

void declare_queue_commands(command& root, const global_options& options) {
  command& queues = root.add_group("queue", "Push, take, inspect and modify jobs");
  declare_job_commands(queues, options);
  declare_queue_inspection(queues, options);
  declare_queue_modification(queues, options);
}

}  // namespace trestle::cli
