#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "sql/session.hpp"

// Values are sent as literals rather than through prepared statements, because only plain
// statements can share a round trip.
namespace trestle::mysql {

enum class quoting : std::uint8_t {
  /// Correct only where the character set is binary and backslashes escape.
  escaped,
  /// Correct on any connection, at twice the size.
  hexadecimal,
};

/// Appends `statement` with each `?` outside quotes replaced by its value.
void append_statement(std::string& out, std::string_view statement, sql::parameters values,
                      quoting style);

/// Whether `size` bytes of statements can be sent at once. A larger packet ends the connection.
[[nodiscard]] bool fits_packet(std::size_t size, std::size_t max_allowed_packet) noexcept;
/// Throws `error` unless they can.
void require_fits_packet(std::size_t size, std::size_t max_allowed_packet);

}  // namespace trestle::mysql
