#include <sys/stat.h>
#include <unistd.h>

#include <span>
#include <string>
#include <vector>

#include "io/console.hpp"
#include "io/interruption.hpp"
#include "io/line_reader.hpp"
#include "json/writer.hpp"
#include "queue/jobs.hpp"

namespace trestle::cli {
namespace {

void print_job_ids(const global_options& options, std::span<const push_result> results) {
  std::string text;
  for (const auto [id, is_duplicate] : results) {
    text += options.json ? json::encode(json::object("id", id, "duplicate", is_duplicate))
                         : std::to_string(id);
    text += '\n';
  }
  print_output(text);
}

/// If stdin is a regular file, validates all of its lines and rewinds it.
void validate_redirected_file(std::size_t max_payload_size) {
  struct stat status{};
  if (fstat(STDIN_FILENO, &status) != 0 || !S_ISREG(status.st_mode)) return;
  const off_t offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
  line_reader lines{"-", max_payload_size, text_validation::all_lines};
  while (lines.read_line()) {
  }
  if (lseek(STDIN_FILENO, offset, SEEK_SET) < 0) fail_with_errno("rewind stdin");
}

/// Pushes the lines of stdin as they arrive, in one batch if several have.
class line_pusher {
 public:
  line_pusher(const global_options& options, const raw_queue& jobs, const push_options& settings)
      : options_{options},
        jobs_{jobs},
        settings_{settings},
        lines_{"-", jobs.max_payload(), text_validation::all_lines} {}

  void push_lines() {
    install_interrupt_handler();
    try {
      validate_redirected_file(jobs_.max_payload());
      while (read_batch()) push_batch();
    } catch (const invalid_text_error&) {
      rethrow_with_context(describe_progress() + "; --binary pushes all of stdin as one job");
    } catch (...) {
      rethrow_with_context(describe_progress());
    }
  }

 private:
  /// Returns false at the end of the input. Before it throws, it pushes the lines that it has read.
  bool read_batch() {
    constexpr std::size_t max_batch_size = 2000;
    check_interruption();
    try {
      for (auto line = lines_.read_line(); line; line = lines_.read_buffered_line()) {
        batch_.emplace_back(*line);
        last_read_line_ = lines_.get_line_number();
        if (batch_.size() == max_batch_size) break;
      }
    } catch (const command_error&) {
      if (!batch_.empty()) push_batch();
      throw;
    }
    return !batch_.empty();
  }

  void push_batch() {
    const auto results = jobs_.push_all(batch_, settings_);
    batch_.clear();
    pushed_count_ += std::ssize(results);
    last_pushed_line_ = last_read_line_;
    print_job_ids(options_, results);
    if (!is_interactive_) meter_.update(pushed_count_, lines_.get_fraction_read());
  }

  [[nodiscard]] std::string describe_progress() const {
    std::string text = pushed_count_ == 0
                           ? "no job was pushed"
                           : fmt::format("pushed {}, up to line {}",
                                         format_count(pushed_count_, "job"), last_pushed_line_);
    if (batch_.empty()) return text;
    return fmt::format("{}{}, except perhaps some of lines {} to {}", text,
                       pushed_count_ == 0 ? "" : ", and no more", last_pushed_line_ + 1,
                       last_read_line_);
  }

  const global_options& options_;
  const raw_queue& jobs_;
  const push_options& settings_;
  line_reader lines_;
  bool is_interactive_ = prompt_for_lines("-", "payload");
  progress_meter meter_{"job"};
  std::vector<std::string> batch_;
  std::int64_t pushed_count_ = 0;
  std::int64_t last_read_line_ = 0;
  std::int64_t last_pushed_line_ = 0;
};

std::string read_binary_payload(std::size_t max_payload_size) {
  std::string payload(max_payload_size + 1, '\0');
  std::span<char> unused = payload;
  while (const std::size_t size = read_some(STDIN_FILENO, unused)) {
    unused = unused.subspan(size);
    if (unused.empty()) {
      reject_input("stdin is longer than the maximum payload of {} bytes; no job was pushed",
                   max_payload_size);
    }
  }
  payload.resize(payload.size() - unused.size());
  return payload;
}

}  // namespace

exit_code push_jobs(const global_options& options, const queue_arguments& arguments) {
  const bool reads_lines = !arguments.payload && !arguments.is_binary;
  if (reads_lines && !arguments.push.key.empty()) {
    reject_input(
        "--key needs a PAYLOAD or --binary: of many lines, only the first would be pushed");
  }
  const raw_queue jobs = open_queue(options.open_database(), arguments);
  if (reads_lines) {
    line_pusher{options, jobs, arguments.push}.push_lines();
    return exit_code::success;
  }
  const push_result result =
      jobs.push(arguments.payload ? *arguments.payload : read_binary_payload(jobs.max_payload()),
                arguments.push);
  if (result.duplicate) {
    print_message(fmt::format("not pushed: job {} already has this key", result.id));
  }
  try {
    print_job_ids(options, {&result, 1});
  } catch (const command_error&) {
    rethrow_with_context(fmt::format("the job is in the queue with id {}", result.id));
  }
  return exit_code::success;
}

}  // namespace trestle::cli
