#include "protocol/table_name.hpp"

#include <algorithm>
#include <cctype>

#include "core/fail.hpp"

namespace trestle::protocol {

void check_table_name(std::string_view name) {
  const auto is_allowed = [](unsigned char byte) {
    return (byte < 0x80 && std::isalnum(byte) != 0) || byte == '_' || byte == '-' || byte == '.';
  };
  if (name.size() < 3 || name.size() > 250 || !std::ranges::all_of(name, is_allowed)) {
    fail(errc::invalid_argument,
         "the table name {} must be 3 to 250 letters, digits, underscores, hyphens or dots",
         quote_excerpt(name));
  }
}

}  // namespace trestle::protocol
