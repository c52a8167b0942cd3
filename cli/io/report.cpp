#include "io/report.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "core/time_text.hpp"
#include "io/console.hpp"
#include "json/text.hpp"
#include "json/writer.hpp"

namespace trestle::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view column_gap = "  ";

std::string format_duration(std::chrono::milliseconds duration) {
  if (duration < 1s) return fmt::format("{}ms", duration.count());
  if (duration < 1min) return fmt::format("{}s", duration / 1s);
  if (duration < 1h) return fmt::format("{}min {}s", duration / 1min, duration % 1min / 1s);
  if (duration < 24h) return fmt::format("{}h {}min", duration / 1h, duration % 1h / 1min);
  return fmt::format("{}d {}h", duration / 24h, duration % 24h / 1h);
}

bool is_lead_byte(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80; }

std::size_t count_characters(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, is_lead_byte));
}

std::size_t get_terminal_width() {
  winsize size{};
  const bool is_known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return is_known ? size.ws_col : std::numeric_limits<std::size_t>::max();
}

/// Pads each of `texts` but the last to its width.
void append_line(std::string& out, const std::vector<std::string>& texts,
                 const std::vector<std::size_t>& widths, const row& first_row,
                 std::size_t terminal_width) {
  constexpr std::size_t min_last_width = 24;
  std::size_t used_width = 0;
  for (std::size_t column = 0; column < texts.size(); ++column) {
    const std::size_t available_width =
        std::max(terminal_width - std::min(terminal_width, used_width), min_last_width);
    if (column > 0) out += column_gap;
    if (first_row[column].is_number) {
      out += fmt::format("{:>{}}", texts[column], widths[column]);
    } else if (column + 1 < texts.size()) {
      out += fmt::format("{:<{}}", texts[column], widths[column]);
    } else {
      out += count_characters(texts[column]) > available_width
                 ? fmt::format("{:.{}}...", texts[column], available_width - 3)
                 : texts[column];
    }
    used_width += widths[column] + column_gap.size();
  }
  out += '\n';
}

}  // namespace

cell::cell(std::string name, std::string text, std::string json)
    : name{std::move(name)}, text{std::move(text)}, json{std::move(json)} {}

cell::cell(std::string_view name, std::string_view bytes) : name{name}, text{bytes} {
  if (json::is_utf8(bytes)) {
    json = json::encode(bytes);
    return;
  }
  json_name += "_base64";
  json = json::encode(json::base64{bytes});
}

cell::cell(std::string_view name, std::int64_t number)
    : name{name}, text{std::to_string(number)}, json{text}, is_number{true} {}

cell::cell(std::string_view name, std::chrono::milliseconds duration)
    : cell{name, duration.count()} {
  json_name += "_ms";
  text = duration == 0ms ? "-" : format_duration(duration);
}

cell::cell(std::string_view name, std::optional<timestamp> time) : name{name}, json{"null"} {
  if (!time) return;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(*time);
  append_time(text, {seconds, static_cast<std::uint32_t>((*time - seconds) / 1ns)}, 3);
  json = json::encode(text);
}

std::string format_json_object(const row& cells) {
  json::writer out;
  out.begin_object();
  for (const cell& each : cells) out.write_member(each.json_name, json::encoded{each.json});
  return escape_for_terminal(out.end_object().get_text());
}

std::string format_json_array(std::span<const row> rows) {
  json::writer out;
  out.begin_array();
  for (const row& cells : rows) out.write_value(json::encoded{format_json_object(cells)});
  return out.end_array().take_text();
}

std::string format_table(std::span<const row> rows) {
  if (rows.empty()) return {};
  std::vector<std::vector<std::string>> lines(1);
  for (const cell& each : rows.front()) {
    for (char& letter : lines.front().emplace_back(escape_for_terminal(each.name))) {
      if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
    }
  }
  for (const row& cells : rows) {
    auto& texts = lines.emplace_back();
    for (const cell& each : cells) texts.push_back(escape_for_terminal(each.text));
  }
  // One very long value must not pad every other line to its length.
  constexpr std::size_t max_padded_width = 80;
  std::vector<std::size_t> widths(lines.front().size(), 1);
  for (const auto& texts : lines) {
    for (std::size_t column = 0; column < texts.size(); ++column) {
      widths[column] =
          std::clamp(count_characters(texts[column]), widths[column], max_padded_width);
    }
  }
  std::string out;
  const std::size_t terminal_width = get_terminal_width();
  for (const auto& texts : lines) append_line(out, texts, widths, rows.front(), terminal_width);
  return out;
}

std::string format_fields(const row& cells) {
  std::size_t width = 0;
  for (const cell& each : cells) width = std::max(width, each.name.size());
  std::string out;
  for (const cell& each : cells) {
    if (each.text.empty()) continue;
    out += fmt::format("{:{}}{}{}\n", each.name, width, column_gap, escape_for_terminal(each.text));
  }
  return out;
}

void print_rows(const global_options& options, std::span<const row> rows) {
  if (!options.json) return print_output(format_table(rows));
  std::string out;
  for (const row& cells : rows) out.append(format_json_object(cells)) += '\n';
  print_output(out);
}

void print_row(const global_options& options, const row& cells) {
  print_output(options.json ? format_json_object(cells) + '\n' : format_fields(cells));
}

void print_summary(const global_options& options, std::string_view sentence, const row& fields) {
  print_output((options.json ? format_json_object(fields) : escape_for_terminal(sentence)) + '\n');
}

}  // namespace trestle::cli
