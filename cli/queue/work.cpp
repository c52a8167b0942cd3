#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <exception>
#include <optional>
#include <stdexcept>
#include <tuple>

#include "io/console.hpp"
#include "io/file_descriptor.hpp"
#include "io/interruption.hpp"
#include "queue/command_watchdog.hpp"
#include "queue/jobs.hpp"

namespace trestle::cli {
namespace {

auto make_job_variables(const std::string& queue_name, const job_info& job) {
  return std::array{"TRESTLE_QUEUE=" + queue_name,
                    fmt::format("TRESTLE_JOB_ID={}", job.id),
                    fmt::format("TRESTLE_JOB_ATTEMPT={}", job.attempt),
                    fmt::format("TRESTLE_JOB_FENCE={}", job.fence),
                    fmt::format("TRESTLE_JOB_PRIORITY={}", job.priority),
                    "TRESTLE_JOB_KEY=" + job.key};
}

/// Whether the command died of SIGPIPE, directly or in a shell, on the worker's closed output.
bool is_broken_output(int wait_status) {
  const int signal_number =
      WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status) - 128;
  return signal_number == SIGPIPE &&
         (is_disconnected(STDOUT_FILENO) || is_disconnected(STDERR_FILENO));
}

std::string describe_failure(std::optional<int> wait_status) {
  if (!wait_status) return "the command was killed because the job's lease was lost";
  if (WIFSIGNALED(*wait_status)) {
    return fmt::format("the command died of signal {}", WTERMSIG(*wait_status));
  }
  return fmt::format("the command exited with status {}", WEXITSTATUS(*wait_status));
}

/// Runs the command for each job. `run_job` is thread-safe.
class command_runner {
 public:
  command_runner(const queue_arguments& arguments, const command_watchdog& watchdog)
      : arguments_{arguments}, watchdog_{watchdog} {}

  void run_job(raw_job& job) {
    std::optional<int> wait_status;
    try {
      wait_status =
          watchdog_.run_command(arguments_.command, make_job_variables(arguments_.name, job.info()),
                                job.value, [&] { return job.lease_lost(); });
      if (wait_status && is_broken_output(*wait_status)) {
        throw command_error{exit_code::broken_pipe, ""};
      }
    } catch (const command_error&) {
      // Every other job would fail in the same way, so none is charged an attempt.
      if (fatal_error_source_.request_stop()) fatal_error_ = std::current_exception();
      std::ignore = job.release();
      return;
    }
    if (wait_status == 0) return;
    const std::string message = describe_failure(wait_status);
    print_message(fmt::format("job {}, attempt {} of {}: {}", job.id(), job.attempt(),
                              arguments_.settings.max_attempts, message));
    throw std::runtime_error{message};
  }

  /// Stopped after an error that must end the worker.
  [[nodiscard]] std::stop_token get_fatal_error_token() const {
    return fatal_error_source_.get_token();
  }

  /// Call it only when no `run_job` is in progress.
  void rethrow_fatal_error() const {
    if (fatal_error_) std::rethrow_exception(fatal_error_);
  }

 private:
  const queue_arguments& arguments_;
  const command_watchdog& watchdog_;
  std::stop_source fatal_error_source_;
  std::exception_ptr fatal_error_;
};

}  // namespace

exit_code run_worker(const global_options& options, const queue_arguments& arguments) {
  if (arguments.command.empty()) reject_input("name the command to run after --");
  std::signal(SIGCHLD, SIG_DFL);  // If it were inherited as ignored, exit statuses would be lost.
  const raw_queue jobs = open_queue(options.open_database_with_notices(), arguments);
  // A worker retries every database error, so a wrong password would otherwise never end it.
  std::ignore = jobs.peek();
  const command_watchdog watchdog{arguments.settings.lease};
  const std::stop_token stop = install_interrupt_handler();
  const std::stop_callback on_abort{get_abort_token(), [&] { watchdog.terminate_commands(); }};
  if (!arguments.drain) print_hint("running the command for each job, until Ctrl-C");
  command_runner runner{arguments, watchdog};
  const worker workers =
      jobs.work([&](raw_job& job) { runner.run_job(job); }, {.threads = arguments.thread_count});
  const std::stop_callback on_fatal_error{runner.get_fatal_error_token(),
                                          [&] { workers.request_stop(); }};
  const std::stop_callback on_signal{
      stop, [&] {
        workers.request_stop();
        print_message("finishing the running jobs; interrupt again to abort");
      }};
  if (arguments.drain) {
    workers.drain();
  } else {
    workers.run_until({});
  }
  if (get_abort_token().stop_requested()) exit_by_signal();
  runner.rethrow_fatal_error();
  return exit_code::success;
}

}  // namespace trestle::cli
