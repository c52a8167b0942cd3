#include "io/console.hpp"

#include <fmt/format.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>

#include "io/file_descriptor.hpp"
#include "json/text.hpp"

namespace trestle::cli {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> is_progress_shown = false;

void write_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void hide_progress() {
  if (is_progress_shown.exchange(false)) write_stderr("\r\x1b[K");
}

struct character {
  std::uint32_t code;
  std::size_t size;
};

/// `text` must be valid UTF-8.
character decode_first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  const std::size_t size = lead < 0xe0 ? 2 : (lead < 0xf0 ? 3 : 4);
  std::uint32_t code = lead & (0x7fU >> size);
  for (const char next : text.substr(1, size - 1)) {
    code = code << 6 | (static_cast<unsigned char>(next) & 0x3fU);
  }
  return {code, size};
}

/// C0 and C1 controls, line separators, and bidirectional overrides and isolates.
bool is_control_character(std::uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string escape_for_terminal(std::string_view text) {
  const bool is_text = json::is_utf8(text);
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const auto [code, size] = is_text ? decode_first_character(text)
                                      : character{static_cast<unsigned char>(text.front()), 1};
    if (code == '\n' || code == '\t') {
      out += code == '\n' ? "\\n" : "\\t";
    } else if (!is_text && (code < 0x20 || code >= 0x7f)) {
      out += fmt::format("\\x{:02x}", code);
    } else if (is_control_character(code)) {
      out += fmt::format("\\u{:04x}", code);
    } else {
      out += text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return out;
}

std::string format_count(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

bool is_stdout_terminal() {
  static const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  return is_terminal;
}

void print_output(std::string_view text) {
  if (is_stdout_terminal()) hide_progress();
  write_all(STDOUT_FILENO, text);
}

void print_message(std::string_view message) {
  hide_progress();
  write_stderr(fmt::format("trestle: {}\n", escape_for_terminal(message)));
}

void print_hint(std::string_view message) {
  if (progress_meter::is_visible()) print_message(message);
}

bool prompt_for_lines(std::string_view path, std::string_view noun) {
  if (path != "-" || isatty(STDIN_FILENO) == 0) return false;
  print_hint(fmt::format("type one {} on each line, and Ctrl-D to end", noun));
  return true;
}

bool ask_yes_no(std::string_view question) {
  write_stderr(fmt::format("{} [y/N] ", escape_for_terminal(question)));
  std::array<char, 256> buffer{};
  const std::string_view answer{
      buffer.data(), read_some(STDIN_FILENO, std::span{buffer}.first(buffer.size() - 1))};
  if (!answer.ends_with('\n')) write_stderr("\n");
  return strcasecmp(buffer.data(), "y\n") == 0 || strcasecmp(buffer.data(), "yes\n") == 0;
}

progress_meter::progress_meter(std::string_view noun)
    : noun_{noun}, next_draw_time_{is_visible() ? start_time_ + 300ms : clock::time_point::max()} {}

progress_meter::~progress_meter() { hide_progress(); }

bool progress_meter::is_visible() { return isatty(STDERR_FILENO) != 0; }

void progress_meter::update_with_total(std::int64_t count, std::int64_t estimated_total) {
  const bool is_within_total = count > 0 && count <= estimated_total;
  update(count,
         is_within_total ? static_cast<double>(count) / static_cast<double>(estimated_total) : 0);
}

void progress_meter::update(std::int64_t count, double fraction) {
  const auto now = clock::now();
  if (now < next_draw_time_) return;
  next_draw_time_ = now + 100ms;
  std::string bar;
  if (fraction > 0) {
    constexpr std::size_t width = 30;
    fraction = std::min(fraction, 1.0);
    bar = fmt::format("[{:{}}] {:3.0f}%  ",
                      std::string(static_cast<std::size_t>(fraction * width), '#'), width,
                      fraction * 100);
  }
  const double rate =
      static_cast<double>(count) / std::chrono::duration<double>{now - start_time_}.count();
  write_stderr(fmt::format("\r{}{}, {:.0f}/s\x1b[K", bar, format_count(count, noun_), rate));
  is_progress_shown = true;
}

}  // namespace trestle::cli
