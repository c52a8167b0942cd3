#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "command_error.hpp"
#include "io/input_file.hpp"

namespace trestle::cli {

/// The input is not UTF-8 text.
class invalid_text_error : public command_error {
 public:
  explicit invalid_text_error(const std::string& cause)
      : command_error{exit_code::invalid_input, "the input is not UTF-8 text: " + cause} {}
};

/// Which lines a `line_reader` requires to be UTF-8 text.
enum class text_validation : std::uint8_t {
  /// For a caller that parses each line, and reports or skips an invalid one itself.
  first_line,
  /// Each block is validated as a whole, before any of its lines is returned.
  all_lines,
};

/// Reads lines that end in LF, CRLF, CR or the end of the input. Skips blank lines and UTF-8 byte
/// order marks. Throws `invalid_text_error` if the input is not text.
class line_reader {
 public:
  /// A line of more than `max_line_size` bytes throws `command_error` before all of it is read.
  line_reader(const std::string& path, std::size_t max_line_size,
              text_validation validation = text_validation::first_line);

  /// The view is valid until the next call.
  [[nodiscard]] std::optional<std::string_view> read_line();
  /// Like `read_line`, but only from the buffer, so it never blocks.
  [[nodiscard]] std::optional<std::string_view> read_buffered_line();

  /// The 1-based number of the last line that was returned or skipped.
  [[nodiscard]] std::int64_t get_line_number() const noexcept { return position_.line_number; }
  [[nodiscard]] double get_fraction_read() const { return file_.get_fraction_read(); }

 private:
  struct buffer_position {
    std::size_t line_start = 0;
    /// The current line has no terminator before this offset.
    std::size_t search_start = 0;
    std::int64_t line_number = 0;
    bool follows_carriage_return = false;
  };

  /// Advances `position` past the next complete line, and returns it.
  std::optional<std::string_view> split_line(buffer_position& position) const;
  void fill_buffer();
  void validate_buffer() const;

  input_file file_;
  std::size_t max_line_size_;
  text_validation validation_;
  std::string buffer_;
  buffer_position position_;
  bool is_at_end_ = false;
};

}  // namespace trestle::cli
