#include "trestle/uuid.hpp"

#include <sys/random.h>

#include <charconv>

#include "core/fail.hpp"
#include "core/hex.hpp"

namespace trestle {
namespace {

constexpr std::size_t uuid_text_size = 36;

constexpr bool follows_dash(std::size_t octet) {
  return octet == 4 || octet == 6 || octet == 8 || octet == 10;
}

}  // namespace

uuid uuid::random() {
  uuid id;
  if (getentropy(id.octets.data(), id.octets.size()) != 0) {
    fail(errc::unavailable, "the system's random generator failed");
  }
  id.octets[6] = static_cast<std::uint8_t>((id.octets[6] & 0x0f) | 0x40);
  id.octets[8] = static_cast<std::uint8_t>((id.octets[8] & 0x3f) | 0x80);
  return id;
}

uuid uuid::parse(std::string_view text) {
  uuid id;
  bool valid = text.size() == uuid_text_size;
  for (std::size_t octet = 0, at = 0; valid && octet < id.octets.size(); ++octet, at += 2) {
    if (follows_dash(octet)) valid = text[at++] == '-';
    const char* pair = &text[at];
    valid = valid && std::from_chars(pair, pair + 2, id.octets[octet], 16).ptr == pair + 2;
  }
  if (!valid) fail(errc::invalid_argument, "{} is not a UUID", quote_excerpt(text));
  return id;
}

std::string uuid::to_string() const {
  std::string text;
  text.reserve(uuid_text_size);
  for (std::size_t octet = 0; octet < octets.size(); ++octet) {
    if (follows_dash(octet)) text += '-';
    append_hex(text, octets[octet]);
  }
  return text;
}

}  // namespace trestle
