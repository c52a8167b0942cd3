#include "io/line_reader.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "command_error.hpp"
#include "json/text.hpp"

namespace trestle::cli {
namespace {

void check_file_signature(std::string_view input) {
  constexpr std::string_view wide_text = "UTF-16 or UTF-32 (iconv converts it)";
  constexpr auto signatures = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"\xff\xfe", wide_text},
       {"\xfe\xff", wide_text},
       {"PK\x03\x04", "a ZIP archive, such as an .xlsx file"},
       {"%PDF-", "a PDF file"}});
  for (const auto& [signature, format] : signatures) {
    if (input.starts_with(signature)) throw invalid_text_error{fmt::format("it is {}", format)};
  }
}

/// Text may hold BEL to CR, ESC, and the separators FS to US.
void check_control_bytes(std::string_view line, std::int64_t line_number) {
  const auto* const found = std::ranges::find_if(
      line, [](unsigned char byte) { return byte < '\a' || (byte > '\r' && byte < '\x1b'); });
  if (found == line.end()) return;
  throw invalid_text_error{
      fmt::format("line {} has the control byte 0x{:02x}, as in UTF-16, UTF-32 or binary data",
                  line_number, static_cast<unsigned>(*found))};
}

}  // namespace

line_reader::line_reader(const std::string& path, std::size_t max_line_size,
                         text_validation validation)
    : file_{path}, max_line_size_{max_line_size}, validation_{validation} {}

std::optional<std::string_view> line_reader::read_line() {
  while (true) {
    const auto line = read_buffered_line();
    if (line || is_at_end_) return line;
    fill_buffer();
  }
}

std::optional<std::string_view> line_reader::read_buffered_line() {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  while (true) {
    auto line = split_line(position_);
    if ((line ? line->size() : buffer_.size() - position_.line_start) > max_line_size_) {
      reject_input("line {} is longer than {} bytes", position_.line_number + (line ? 0 : 1),
                   max_line_size_);
    }
    if (!line) return std::nullopt;
    if (line->starts_with(byte_order_mark)) line->remove_prefix(byte_order_mark.size());
    if (line->find_first_not_of(" \t") != std::string_view::npos) return line;
  }
}

std::optional<std::string_view> line_reader::split_line(buffer_position& position) const {
  const std::string_view text = buffer_;
  if (position.line_start == text.size()) return std::nullopt;
  if (std::exchange(position.follows_carriage_return, false) && text[position.line_start] == '\n') {
    position.search_start = ++position.line_start;
  }
  const auto* const end = std::find_if(text.begin() + position.search_start, text.end(),
                                       [](char byte) { return byte == '\n' || byte == '\r'; });
  const std::string_view line{text.begin() + position.line_start, end};
  position.search_start = position.line_start + line.size();
  if (end != text.end()) {
    position.follows_carriage_return = *end == '\r';
    ++position.search_start;
  } else if (!is_at_end_ || line.empty()) {
    return std::nullopt;
  }
  position.line_start = position.search_start;
  ++position.line_number;
  return line;
}

void line_reader::fill_buffer() {
  constexpr std::size_t block_size = std::size_t{128} << 10;
  buffer_.erase(0, position_.line_start);
  position_.search_start -= std::exchange(position_.line_start, 0);
  const std::size_t old_size = buffer_.size();
  buffer_.resize(old_size + block_size);
  const std::size_t read_size = file_.read(std::span{buffer_}.subspan(old_size));
  buffer_.resize(old_size + read_size);
  is_at_end_ = read_size == 0;
  validate_buffer();
}

void line_reader::validate_buffer() const {
  const bool checks_all_lines = validation_ == text_validation::all_lines;
  buffer_position position = position_;
  if (position.line_number == 0) check_file_signature(buffer_);
  while (checks_all_lines || position.line_number == 0) {
    const auto line = split_line(position);
    if (!line) {
      // The incomplete line may end inside a character, so only its new bytes are checked.
      const std::size_t start = std::max(position.line_start, position_.search_start);
      check_control_bytes(std::string_view{buffer_}.substr(start), position.line_number + 1);
      return;
    }
    check_control_bytes(*line, position.line_number);
    if (checks_all_lines && !json::is_utf8(*line)) {
      throw invalid_text_error{
          fmt::format("line {} is binary data, or in an encoding such as Windows-1252 or UTF-16 "
                      "(iconv converts it)",
                      position.line_number)};
    }
  }
}

}  // namespace trestle::cli
