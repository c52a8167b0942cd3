#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "core/fail.hpp"
#include "io/console.hpp"
#include "io/interruption.hpp"
#include "io/line_reader.hpp"
#include "io/report.hpp"
#include "table/commands.hpp"
#include "table/table_checks.hpp"

namespace trestle::cli {
namespace {

/// Fits the largest item, even if it consists of escapes or tiny values.
constexpr std::size_t max_import_line_size = 8UZ << 20;

table_schema read_template_file(const std::string& path) {
  line_reader lines{path, max_import_line_size};
  try {
    std::string text;
    while (const auto line = lines.read_line()) {
      if (text.append(*line).size() > max_import_line_size) {
        reject_input("it has more than {} bytes", max_import_line_size);
      }
    }
    return table_schema::parse_cloudformation(text);
  } catch (...) {
    reject_input("{} is not a table's template: {}", quote_excerpt(path),
                 get_current_error().what());
  }
}

void prepare_import_table(const global_options& options, const table_arguments& arguments,
                          const untyped_table& table) {
  if (!arguments.template_path.empty()) {
    const table_schema schema = read_template_file(arguments.template_path);
    prepare_target_table(options, table,
                         arguments.without_settings ? schema.strip_settings() : schema);
    return;
  }
  if (!table.describe()) {
    reject_input(
        "there is no table {}; --template creates it from the output of `trestle table template`",
        quote_excerpt(table.get_name()));
  }
  confirm_unless_empty(options, table);
}

/// "3, 7-9" for the ascending numbers 3, 7, 8 and 9.
std::string format_line_ranges(const std::vector<std::int64_t>& line_numbers) {
  const auto is_adjacent = [](std::int64_t left, std::int64_t right) { return left + 1 == right; };
  std::vector<std::string> ranges;
  for (const auto range : std::views::chunk_by(line_numbers, is_adjacent)) {
    ranges.push_back(range.size() == 1 ? fmt::to_string(range.front())
                                       : fmt::format("{}-{}", range.front(), range.back()));
  }
  return fmt::format("line{} {}", line_numbers.size() == 1 ? "" : "s", fmt::join(ranges, ", "));
}

/// Imports one file, and tracks which of its lines are written.
class file_importer {
 public:
  /// `writer` must have no buffered writes.
  file_importer(const std::string& path, item_writer& writer, bool keep_going)
      : source_name_{path == "-" ? "stdin" : path},
        lines_{path, max_import_line_size},
        writer_{writer},
        keep_going_{keep_going} {}

  /// Returns the number of invalid lines that were skipped.
  std::int64_t import_lines() {
    try {
      progress_meter meter{"item"};
      while (import_next_line()) {
        if (advance_past_written_lines()) {
          meter.update(static_cast<std::int64_t>(first_buffered_position_),
                       lines_.get_fraction_read());
        }
      }
      flush_lines();
    } catch (const batch_error& exception) {
      // The message of `exception` counts inputs, where the user needs line numbers.
      const auto& failures = exception.failures();
      const auto cause = std::ranges::find(failures, exception.code(), &batch_failure::code);
      fail_transfer(cause->message, describe_progress(failures));
    } catch (...) {
      rethrow_with_context(describe_progress({}));
    }
    return skipped_count_;
  }

 private:
  /// Returns false at the end of the file. Writes the earlier lines before it reports invalid
  /// input.
  bool import_next_line() {
    try {
      check_interruption();
      const auto line = lines_.read_line();
      if (line) put_line(*line);
      return line.has_value();
    } catch (const command_error&) {
      flush_lines();
      throw;
    }
  }

  void put_line(std::string_view line) {
    buffered_lines_.push_back(lines_.get_line_number());
    try {
      writer_.put(line);
    } catch (const batch_error&) {
      throw;
    } catch (const error& cause) {
      buffered_lines_.pop_back();
      const std::string message =
          fmt::format("{}, line {}: {}", source_name_, lines_.get_line_number(), cause.cause());
      if (!keep_going_) reject_input("{}", message);
      print_message(message);
      ++skipped_count_;
    }
  }

  void flush_lines() {
    writer_.flush();
    advance_past_written_lines();
  }

  /// Returns whether the writer has just written `buffered_lines_`.
  bool advance_past_written_lines() {
    if (writer_.get_written_count() == first_buffered_position_) return false;
    first_buffered_position_ = writer_.get_written_count();
    last_written_line_ = buffered_lines_.back();
    buffered_lines_.clear();
    return true;
  }

  /// `failures` are those of `buffered_lines_`, or empty if none of these was sent.
  [[nodiscard]] std::string describe_progress(std::span<const batch_failure> failures) const {
    std::int64_t prefix_end = last_written_line_;
    std::vector<std::int64_t> written_lines;
    std::vector<std::int64_t> unknown_lines;
    for (std::size_t index = 0; !failures.empty() && index < buffered_lines_.size(); ++index) {
      const std::size_t position = first_buffered_position_ + index;
      const auto failure =
          std::ranges::lower_bound(failures, position, {}, &batch_failure::position);
      if (position < failures.front().position) {
        prefix_end = buffered_lines_[index];
      } else if (failure == failures.end() || failure->position != position) {
        written_lines.push_back(buffered_lines_[index]);
      } else if (failure->code == errc::outcome_unknown) {
        unknown_lines.push_back(buffered_lines_[index]);
      }
    }
    std::string text =
        "imported " + format_count(static_cast<std::int64_t>(writer_.get_written_count()), "item");
    text += prefix_end == 0 ? fmt::format(", and none from {}", source_name_)
                            : fmt::format(", up to line {} of {}, and nothing after it", prefix_end,
                                          source_name_);
    if (!written_lines.empty()) text += " except " + format_line_ranges(written_lines);
    if (!unknown_lines.empty()) {
      text += fmt::format("; {} may have been imported", format_line_ranges(unknown_lines));
    }
    return text;
  }

  std::string source_name_;
  line_reader lines_;
  item_writer& writer_;
  bool keep_going_;
  std::int64_t skipped_count_ = 0;
  /// The numbers of the lines in the writer's buffer, and the writer's position of the first.
  std::vector<std::int64_t> buffered_lines_;
  std::size_t first_buffered_position_ = writer_.get_written_count();
  std::int64_t last_written_line_ = 0;
};

}  // namespace

exit_code import_table(const global_options& options, const table_arguments& arguments) {
  std::ranges::for_each(arguments.input_paths, input_file::check_readable);
  const untyped_table table{options.open_database(), arguments.name, item_format::dynamodb_export};
  prepare_import_table(options, arguments, table);
  item_writer writer = table.make_writer(install_interrupt_handler());
  std::int64_t skipped_count = 0;
  for (const std::string& path : arguments.input_paths) {
    prompt_for_lines(path, "item");
    skipped_count += file_importer{path, writer, arguments.keep_going}.import_lines();
  }
  const auto item_count = static_cast<std::int64_t>(writer.get_written_count());
  std::string summary = "imported " + format_count(item_count, "item");
  if (skipped_count > 0) summary += ", and skipped " + format_count(skipped_count, "bad line");
  print_summary(options, summary, {{"imported", item_count}, {"skipped", skipped_count}});
  return skipped_count == 0 ? exit_code::success : exit_code::invalid_input;
}

}  // namespace trestle::cli
