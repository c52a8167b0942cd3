#include "backends/dynamodb/transport/shared_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "backends/dynamodb/transport/http_url.hpp"
#include "core/fail.hpp"

// The format looks like INI, but its properties nest, and its session tokens and generated profile
// names are longer than the fixed buffers at which inih silently truncates them.
namespace trestle::dynamodb {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view whitespace = " \t\r\n";

/// Text pasted from a web page often contains U+00A0.
std::string replace_no_break_spaces(std::string_view text) {
  std::string plain{text};
  for (std::size_t index = 0; (index = plain.find("\u00a0", index)) != npos;)
    plain.replace(index, 2, "  ");
  return plain;
}

std::string_view strip_quotes(std::string_view text) {
  const bool is_quoted =
      text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

/// A comment starts at a # or ; that follows whitespace.
std::string_view strip_comment(std::string_view text) {
  for (std::size_t index = 1; index < text.size(); ++index) {
    if ((text[index] == '#' || text[index] == ';') && whitespace.contains(text[index - 1])) {
      return text.substr(0, index);
    }
  }
  return text;
}

/// With one space after the kind of section, and no quotes around its name.
std::string normalize_section_name(std::string_view section_name) {
  const std::string_view kind = section_name.substr(0, section_name.find_first_of(whitespace));
  if (kind == section_name || (kind != "profile" && kind != "services"))
    return std::string{section_name};
  return fmt::format("{} {}", kind,
                     strip_quotes(trim_whitespace(section_name.substr(kind.size()))));
}

class shared_file_parser {
 public:
  /// Returns false for a syntax error.
  bool parse_line(std::string_view raw_line) {
    const std::string_view line = trim_whitespace(raw_line);
    if (line.empty() || line.front() == '#' || line.front() == ';') return true;
    if (line.front() == '[') return open_section(line);
    return section_ != nullptr && add_property(line, raw_line.find_first_not_of(whitespace));
  }

  shared_file take_sections() { return std::move(sections_); }

 private:
  bool open_section(std::string_view line) {
    const std::size_t end = line.find(']');
    if (end == npos) return false;
    section_ = &sections_[normalize_section_name(trim_whitespace(line.substr(1, end - 1)))];
    parent_ = nullptr;
    return true;
  }

  bool add_property(std::string_view line, std::size_t indent) {
    const bool is_indented = parent_ != nullptr && indent > parent_indent_;
    const std::size_t separator = line.find_first_of("=:");
    if (is_indented && (separator == npos || parent_->first == command_property)) {
      parent_->second.append(parent_->second.empty() ? "" : " ").append(line);
      return true;
    }
    if (separator == npos || separator == 0) return false;

    const std::string name = to_lower_case(trim_whitespace(line.substr(0, separator)));
    const std::string_view remainder = line.substr(separator + 1);
    const std::string_view value = name == command_property
                                       ? trim_whitespace(remainder)
                                       : strip_quotes(trim_whitespace(strip_comment(remainder)));
    if (is_indented && parent_->second.empty()) {
      (*section_)[parent_->first + '.' + name] = value;
    } else {
      parent_ = &*section_->insert_or_assign(name, value).first;
      parent_indent_ = indent;
    }
    return true;
  }

  /// Its quotes, # and ; belong to the command line.
  static constexpr std::string_view command_property = "credential_process";

  shared_file sections_;
  property_map* section_ = nullptr;
  property_map::value_type* parent_ = nullptr;
  std::size_t parent_indent_ = 0;
};

[[noreturn]] void throw_file_error(const std::string& path, std::string_view cause) {
  fail(errc::invalid_argument, "cannot read {}: {}", quote_excerpt(path), cause);
}

}  // namespace

shared_file read_shared_file(const std::string& path) {
  const std::string text = replace_no_break_spaces(read_text_file(path).value_or(""));
  shared_file_parser parser;
  std::string_view remainder = text;
  for (int line_number = 1; !remainder.empty(); ++line_number) {
    const std::string_view line = remainder.substr(0, remainder.find_first_of("\r\n"));
    if (!parser.parse_line(line)) {
      throw_file_error(
          path, fmt::format("line {} is not a [section] or a name = value in one", line_number));
    }
    remainder.remove_prefix(line.size());
    remainder.remove_prefix(
        remainder.starts_with("\r\n") ? 2 : std::min<std::size_t>(remainder.size(), 1));
  }
  return parser.take_sections();
}

std::optional<std::string> read_text_file(const std::string& path) {
  constexpr std::size_t max_file_size = std::size_t{16} << 20;
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (access(path.c_str(), F_OK) != 0) return std::nullopt;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path.c_str(), "rbe"),
                                                             std::fclose};
  if (!file) throw_file_error(path, std::generic_category().message(errno));

  std::string text;
  std::array<char, 4096> block{};
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
    if (text.append(block.data(), size).size() > max_file_size)
      throw_file_error(path, "the file is larger than 16 MiB");
  }
  if (std::ferror(file.get()) != 0) throw_file_error(path, std::generic_category().message(errno));
  if (text.contains('\0'))
    throw_file_error(path, "the file contains NUL bytes, as UTF-16 does; save it as UTF-8");
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

std::string_view trim_whitespace(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(whitespace), text.size()));
  return text.substr(0, text.find_last_not_of(whitespace) + 1);
}

}  // namespace trestle::dynamodb
