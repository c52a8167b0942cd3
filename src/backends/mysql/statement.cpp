#include "backends/mysql/statement.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/hex.hpp"

namespace trestle::mysql {
namespace {

void append_escaped(std::string& out, std::string_view bytes) {
  out += '\'';
  while (true) {
    const auto* const special = std::ranges::find_if(
        bytes, [](char character) { return character == '\'' || character == '\\'; });
    out.append(bytes.begin(), special);
    if (special == bytes.end()) break;
    out.append(2, *special);
    bytes = {special + 1, bytes.end()};
  }
  out += '\'';
}

void append_hexadecimal(std::string& out, std::string_view bytes) {
  out += "_binary X'";
  for (const char byte : bytes) append_hex(out, static_cast<unsigned char>(byte));
  out += '\'';
}

void append_value(std::string& out, const sql::parameter& value, quoting style) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    out += std::to_string(*number);
  } else if (const auto* bytes = std::get_if<std::string_view>(&value)) {
    if (style == quoting::escaped) {
      append_escaped(out, *bytes);
    } else {
      append_hexadecimal(out, *bytes);
    }
  } else {
    out += "NULL";
  }
}

}  // namespace

void append_statement(std::string& out, std::string_view statement, sql::parameters values,
                      quoting style) {
  std::size_t placeholder_count = 0;
  std::size_t copied_size = 0;
  char open_quote = 0;
  for (std::size_t index = 0; index < statement.size(); ++index) {
    const char character = statement[index];
    if (open_quote != 0) {
      if (character == open_quote) open_quote = 0;
    } else if (character == '\'' || character == '"' || character == '`') {
      open_quote = character;
    } else if (character == '?' && ++placeholder_count <= values.size()) {
      out += statement.substr(copied_size, index - copied_size);
      append_value(out, values[placeholder_count - 1], style);
      copied_size = index + 1;
    }
  }
  sql::require_parameter_count(placeholder_count, values);
  out += statement.substr(copied_size);
}

bool fits_packet(std::size_t size, std::size_t max_allowed_packet) noexcept {
  // For the headers, and for the statement that `idle_timeout` may add.
  constexpr std::size_t reserved_size = 48;
  return size + reserved_size <= max_allowed_packet;
}

void require_fits_packet(std::size_t size, std::size_t max_allowed_packet) {
  if (fits_packet(size, max_allowed_packet)) return;
  fail(errc::invalid_argument,
       "a statement of {} bytes does not fit the server's max_allowed_packet of {}", size,
       max_allowed_packet);
}

}  // namespace trestle::mysql
