#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <span>
#include <tuple>
#include <utility>

#include "core/deadline.hpp"
#include "io/console.hpp"
#include "io/file_descriptor.hpp"
#include "io/interruption.hpp"
#include "io/reader_monitor.hpp"
#include "queue/jobs.hpp"

namespace trestle::cli {
namespace {

/// Prints jobs, and acknowledges each only after its line has been read. A reader such as `head`
/// discards whatever else its read(2) returns, so at most one unread line is in a pipe or socket.
class job_printer {
 public:
  job_printer(const global_options& options, const raw_queue& jobs)
      : options_{options}, jobs_{jobs} {}

  [[nodiscard]] std::int64_t get_batch_size() const noexcept { return batch_size_; }

  /// Acknowledges a prefix of `batch`, returns its size, and releases the other jobs, also if it
  /// throws. The prefix is not empty unless `batch` is.
  std::int64_t print_batch(std::span<raw_job> batch) {
    // The jobs without an outcome. The first `read_count` of them have been read.
    std::span<raw_job> pending = batch;
    std::size_t read_count = 0;
    std::int64_t delivered_count = 0;
    time_point deadline = make_deadline(max_batch_duration);
    try {
      for (; read_count < pending.size(); ++read_count, ++delivered_count) {
        print_output(format_line(pending[read_count]));
        if (monitor_.wait_until_read(deadline)) continue;
        // The reader is slow: keep only the job in the pipe from other consumers.
        const auto unwritten = pending.subspan(read_count + 1);
        const auto read = pending.first(read_count);
        pending = pending.subspan(std::exchange(read_count, 0), 1);
        complete_jobs(read, unwritten);
        deadline = no_deadline;
        std::ignore = monitor_.wait_until_read(deadline);
      }
    } catch (...) {
      complete_jobs(pending.first(read_count), pending.subspan(read_count));
      throw;
    }
    complete_jobs(pending, {});
    batch_size_ = deadline == no_deadline ? delivered_count
                                          : std::min(batch_size_ * growth_factor, max_batch_size);
    return delivered_count;
  }

 private:
  static constexpr std::int64_t max_batch_size = 500;
  /// Each job that a reader leaves costs a request to release, so its batches start small.
  static constexpr std::int64_t initial_batch_size = 32;
  static constexpr std::int64_t growth_factor = 4;
  static constexpr std::chrono::seconds max_batch_duration{1};

  [[nodiscard]] std::string format_line(const raw_job& job) const {
    if (options_.json) return format_json_object(make_job_row(job.info())) + '\n';
    return (is_stdout_terminal() ? escape_for_terminal(job.value) : job.value) + '\n';
  }

  void complete_jobs(std::span<raw_job> read, std::span<raw_job> unread) const {
    try {
      if (!read.empty()) sync_file(STDOUT_FILENO);
    } catch (const command_error&) {
      release_jobs(read);
      release_jobs(unread);
      throw;
    }
    if (!read.empty()) acknowledge_jobs(read);
    release_jobs(unread);
  }

  void acknowledge_jobs(std::span<raw_job> read) const {
    for (const std::size_t index : jobs_.ack_all(read)) {
      print_message(
          fmt::format("job {} lost its lease, and may be delivered again", read[index].id()));
    }
  }

  static void release_jobs(std::span<raw_job> jobs) {
    for (const raw_job& job : jobs) std::ignore = job.release();
  }

  const global_options& options_;
  const raw_queue& jobs_;
  reader_monitor monitor_{STDOUT_FILENO};
  std::int64_t batch_size_ = monitor_.has_reader() ? initial_batch_size : max_batch_size;
};

}  // namespace

exit_code take_jobs(const global_options& options, const queue_arguments& arguments) {
  using std::chrono::milliseconds;
  const raw_queue jobs = open_queue(options.open_database_with_notices(), arguments);
  const std::stop_token stop = install_interrupt_handler();
  const time_point deadline = make_deadline(arguments.timeout);
  job_printer printer{options, jobs};
  std::int64_t delivered_count = 0;
  while (delivered_count < arguments.count) {
    const auto timeout = std::chrono::ceil<milliseconds>(deadline - steady_clock::now());
    const auto limit = std::min(arguments.count - delivered_count, printer.get_batch_size());
    auto batch =
        jobs.take_batch(static_cast<std::size_t>(limit), std::max(timeout, milliseconds{}), stop);
    delivered_count += printer.print_batch(batch);
    check_interruption();
    if (batch.empty()) break;
  }
  if (delivered_count == 0) print_hint("no job is ready");
  return make_exit_code(delivered_count > 0);
}

}  // namespace trestle::cli
