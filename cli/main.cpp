#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "arguments/parser.hpp"
#include "command_groups.hpp"
#include "io/console.hpp"
#include "io/interruption.hpp"
#include "queue/command_watchdog.hpp"

namespace trestle::cli {
namespace {

constexpr const char* general_help = R"(Examples:
  export TRESTLE_URL=sqlite:app.db
  trestle queue push mail ada@example.com
  trestle queue work mail -- ./send-mail
  trestle table describe shop

Durations are written 500ms, 2s, 5min, 1h or 7d.

Exit codes: 0 success; 1 nothing found, or a timeout; 2 an invalid command line or input;
3 the database is unavailable; 4 any other failure.)";

/// A database connection would otherwise get the number of a closed standard stream. /dev/null is
/// opened in the opposite direction, so that using the stream still fails.
void reserve_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) >= 0) continue;
    ::open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

/// Overwrites the password of each URL in `argv`, which every local user can read in /proc.
void mask_passwords(std::span<char* const> argv) {
  for (char* const word : argv) {
    const std::string_view text = word;
    const std::size_t scheme_end = text.find("://");
    if (scheme_end == std::string_view::npos) continue;
    const std::size_t colon = text.find(':', scheme_end + 1);
    const std::size_t at_sign = text.rfind('@');
    if (at_sign != std::string_view::npos && colon < at_sign) {
      std::fill(word + colon + 1, word + at_sign, 'x');
    }
  }
}

exit_code run_command_line(std::span<char* const> argv) {
  const std::vector<std::string> words{argv.begin() + 1, argv.end()};
  mask_passwords(argv);
  global_options options;
  if (const char* const url = std::getenv("TRESTLE_URL")) options.url = url;
  command root{"trestle", "Inspect and modify the records, queues and conditions in a database.",
               general_help};
  root.add_option("--url", options.url,
                  "The database: sqlite:PATH, mysql://... or dynamodb://... (TRESTLE_URL)")
      .add_flag("--json", options.json, "Print one JSON object a line")
      .add_flag("-y,--yes", options.assume_yes, "Do not ask before removing or replacing data");
  declare_queue_commands(root, options);
  declare_condition_commands(root, options);
  declare_table_commands(root, options);
  declare_serve_command(root, options);
  return parse_and_run(root, words);
}

exit_code run_program(std::span<char* const> argv) {
  reserve_standard_descriptors();
  std::signal(SIGPIPE, SIG_IGN);
  try {
    if (argv.front() == command_watchdog::program_name) return command_watchdog::run_process();
    return run_command_line(argv);
  } catch (...) {
    const command_error error = get_current_error();
    if (*error.what() != '\0') print_message(error.what());
    if (error.code() == exit_code::interrupted) exit_by_signal();
    return error.code();
  }
}

}  // namespace
}  // namespace trestle::cli

int main(int argc, char** argv) {
  return static_cast<int>(trestle::cli::run_program({argv, argv + argc}));
}
