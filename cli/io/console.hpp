#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

// Results go to stdout; messages, prompts and progress go to stderr.
namespace trestle::cli {

/// Escapes control characters, bidirectional overrides and invalid UTF-8. Applied to compact JSON,
/// it returns equivalent JSON.
[[nodiscard]] std::string escape_for_terminal(std::string_view text);

/// "1 job", "2 jobs".
[[nodiscard]] std::string format_count(std::int64_t count, std::string_view noun);

[[nodiscard]] bool is_stdout_terminal();

/// Writes `text` to stdout, unescaped and unbuffered.
void print_output(std::string_view text);

/// Writes `message` to stderr as one escaped line. Thread-safe.
void print_message(std::string_view message);

/// Like `print_message`, but only if stderr is a terminal. For what the exit code tells a script.
void print_hint(std::string_view message);

/// If `path` is "-" and stdin is a terminal, prompts for one `noun` a line and returns true.
bool prompt_for_lines(std::string_view path, std::string_view noun);

/// Prompts on stderr, and returns whether the answer on stdin is "y" or "yes".
[[nodiscard]] bool ask_yes_no(std::string_view question);

/// A progress line on stderr. It draws nothing unless stderr is a terminal.
class progress_meter {
 public:
  /// `noun` is the singular name of what is counted.
  explicit progress_meter(std::string_view noun);
  progress_meter(const progress_meter&) = delete;
  progress_meter& operator=(const progress_meter&) = delete;
  ~progress_meter();

  /// If false, callers can skip computing a total.
  [[nodiscard]] static bool is_visible();

  /// Also draws a bar if `fraction` is positive.
  void update(std::int64_t count, double fraction = 0);
  /// Also draws a bar while `count` is at most `estimated_total`.
  void update_with_total(std::int64_t count, std::int64_t estimated_total);

 private:
  using clock = std::chrono::steady_clock;

  std::string_view noun_;
  clock::time_point start_time_ = clock::now();
  clock::time_point next_draw_time_;
};

}  // namespace trestle::cli
