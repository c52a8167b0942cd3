#include "json/writer.hpp"

#include <openssl/evp.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "core/fail.hpp"
#include "json/text.hpp"

namespace trestle::json {
namespace {

/// A 16-byte SIMD vector.
using block [[gnu::vector_size(16)]] = signed char;
constexpr std::size_t block_size = sizeof(block);
using halves = std::array<std::uint64_t, 2>;

template <class Word>
Word load_word(const char* from) {
  Word word;
  std::memcpy(&word, from, sizeof word);
  return word;
}

bool has_any_flag(block flags) {
  const auto [low, high] = std::bit_cast<halves>(flags);
  return (low | high) != 0;
}

block flag_escaped_bytes(block bytes) {
  return ((bytes & ~0x1f) == 0) | (bytes == '"') | (bytes == '\\');
}

/// Copies the first and the last `Word` of `text`, which may overlap, and returns them.
template <class Word>
halves copy_ends(char* out, std::string_view text) {
  const std::size_t last_offset = text.size() - sizeof(Word);
  const Word first = load_word<Word>(&text.front());
  const Word last = load_word<Word>(&text[last_offset]);
  std::memcpy(out, &first, sizeof first);
  std::memcpy(out + last_offset, &last, sizeof last);
  constexpr std::uint64_t repeated = ~std::uint64_t{0} / std::numeric_limits<Word>::max();
  return {first * repeated, last * repeated};
}

/// Copies from 1 to 16 bytes, and returns a block that has each of them and no other.
[[gnu::always_inline]] inline block copy_short(char* out, std::string_view text) {
  halves ends;
  if (text.size() >= 8) {
    ends = copy_ends<std::uint64_t>(out, text);
  } else if (text.size() >= 4) {
    ends = copy_ends<std::uint32_t>(out, text);
  } else if (text.size() >= 2) {
    ends = copy_ends<std::uint16_t>(out, text);
  } else {
    ends = copy_ends<std::uint8_t>(out, text);
  }
  using pair [[gnu::vector_size(16)]] = std::uint64_t;
  return std::bit_cast<block>(pair{ends[0], ends[1]});
}

/// How a byte is written inside a JSON string.
struct escape_sequence {
  std::array<char, 7> text;
  std::uint8_t size;
};

constexpr auto escape_table = [] {
  constexpr std::string_view digits = "0123456789abcdef";
  constexpr std::string_view named = "\"\\\b\t\n\f\r";
  constexpr std::string_view names = "\"\\btnfr";
  std::array<escape_sequence, 256> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    table[byte] =
        byte < ' ' ? escape_sequence{{'\\', 'u', '0', '0', digits[byte / 16], digits[byte % 16]}, 6}
                   : escape_sequence{{static_cast<char>(byte)}, 1};
  }
  for (std::size_t index = 0; index < named.size(); ++index) {
    table[static_cast<unsigned char>(named[index])] = {{'\\', names[index]}, 2};
  }
  return table;
}();

/// The space that `escape_block` needs, plus a string's two quotes and its terminator.
constexpr std::size_t max_escaped_block_size = block_size * sizeof(escape_sequence) + 3;

/// Writes from 1 to 16 bytes with their escapes, ORs them into `seen`, and returns the output's
/// end.
[[gnu::always_inline]] inline char* escape_block(char* output, std::string_view text, block& seen) {
  const block bytes = copy_short(output, text);
  seen |= bytes;
  if (!has_any_flag(flag_escaped_bytes(bytes))) return output + text.size();
  for (const char byte : text) {
    const escape_sequence& sequence = escape_table[static_cast<unsigned char>(byte)];
    std::memcpy(output, &sequence, sizeof sequence);
    output += sequence.size;
  }
  return output;
}

}  // namespace

writer& writer::operator=(writer&& other) noexcept {
  if (this == &other) return *this;
  const std::ptrdiff_t size = other.next_ - other.begin_;
  if (other.heap_buffer_.empty()) {
    reset_buffer();
    std::copy(other.begin_, other.next_, begin_);
  } else {
    heap_buffer_ = std::move(other.heap_buffer_);
    begin_ = heap_buffer_.data();
    end_ = begin_ + heap_buffer_.size();
  }
  next_ = begin_ + size;
  other.reset_buffer();
  return *this;
}

writer& writer::write_string(std::string_view text, char terminator) {
  block seen{};
  std::string_view rest = text;
  char* output = reserve(text.size() + max_escaped_block_size);
  *output++ = '"';
  for (; rest.size() > block_size; rest.remove_prefix(block_size)) {
    next_ = escape_block(output, rest.substr(0, block_size), seen);
    output = reserve(max_escaped_block_size);
  }
  if (!rest.empty()) output = escape_block(output, rest, seen);
  *output = '"';
  if (has_any_flag(seen < 0) && !is_utf8(text)) [[unlikely]] {
    fail(errc::invalid_argument, "the text is not valid UTF-8");
  }
  return finish_token(output + 1, terminator);
}

writer& writer::write_value(base64 bytes) {
  constexpr std::size_t max_size = std::size_t{1} << 30;
  const std::size_t size = bytes.data.size();
  if (size > max_size) {
    fail(errc::invalid_argument, "the binary value has {} bytes; the maximum is {}", size,
         max_size);
  }
  char* output = reserve((size + 2) / 3 * 4 + 3);
  *output++ = '"';
  output += EVP_EncodeBlock(reinterpret_cast<unsigned char*>(output),
                            reinterpret_cast<const unsigned char*>(bytes.data.data()),
                            static_cast<int>(size));
  *output = '"';
  return finish_token(output + 1, ',');
}

writer& writer::write_value(fractional number) {
  char* const start = reserve(max_number_size + 3);
  char* end = format_number(start, number.value);
  if (std::string_view{start, end}.find_first_of(".e") == std::string_view::npos) {
    end = std::copy_n(".0", 2, end);
  }
  return finish_token(end, ',');
}

std::string writer::take_text(std::size_t spare_capacity) {
  const std::string_view text = get_text();
  std::string result = std::move(heap_buffer_);
  const bool is_inline = result.empty();
  if (!is_inline) result.resize(text.size());
  result.reserve(text.size() + spare_capacity);
  if (is_inline) result.append(text);
  reset_buffer();
  return result;
}

void writer::check_finite(double value) {
  if (!std::isfinite(value)) fail(errc::invalid_argument, "{} cannot be stored", value);
}

void writer::grow(std::size_t size) {
  const auto used_size = static_cast<std::size_t>(next_ - begin_);
  const auto capacity = static_cast<std::size_t>(end_ - begin_);
  std::string buffer;
  // The slack keeps the closing tokens after one large value from doubling the buffer.
  buffer.resize_and_overwrite(std::max(2 * capacity, used_size + size + inline_buffer_.size()),
                              [&](char* output, std::size_t new_capacity) {
                                std::memcpy(output, begin_, used_size);
                                return new_capacity;
                              });
  heap_buffer_ = std::move(buffer);
  begin_ = heap_buffer_.data();
  next_ = begin_ + used_size;
  end_ = begin_ + heap_buffer_.size();
}

void writer::reset_buffer() noexcept {
  heap_buffer_.clear();
  begin_ = next_ = inline_buffer_.data();
  end_ = begin_ + inline_buffer_.size();
}

}  // namespace trestle::json
