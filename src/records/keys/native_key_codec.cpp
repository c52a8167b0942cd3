#include "records/keys/native_key_codec.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "codec/children.hpp"
#include "core/fail.hpp"
#include "core/hex.hpp"
#include "json/text.hpp"
#include "records/keys/delimited_key_codec.hpp"
#include "trestle/bytes.hpp"

// Stored keys depend on every byte written here.
namespace trestle::records {
namespace {

using codec::kind;
using codec::typed_value;

/// Follows the separator in ASCII, and precedes every character that is written as itself.
constexpr char escape_character = '$';

void append_escaped_text(std::string& out, std::string_view text) {
  bool is_ascii = true;
  const char* unescaped_start = text.data();
  for (const char& next : text) {
    if (static_cast<signed char>(next) > escape_character) continue;
    const auto byte = static_cast<unsigned char>(next);
    if (byte >= 0x80) {
      is_ascii = false;
      continue;
    }
    out.append(unescaped_start, &next) += escape_character;
    append_hex(out, byte);
    unescaped_start = &next + 1;
  }
  out.append(unescaped_start,
             static_cast<std::size_t>(text.data() + text.size() - unescaped_start));
  if (!is_ascii && !json::is_utf8(text))
    fail(errc::invalid_argument, "the text is not valid UTF-8");
}

/// The digits, after a letter that encodes the number of integer digits.
void append_magnitude(std::string& out, std::string_view positional) {
  constexpr std::size_t max_lettered_digit_count = 25;
  const std::size_t integer_digit_count = std::min(positional.find('.'), positional.size());
  if (integer_digit_count <= max_lettered_digit_count) {
    out += static_cast<char>('a' + integer_digit_count - 1);
  } else {
    out += fmt::format("z{:03}", integer_digit_count);
  }
  out += positional;
}

void append_number(std::string& out, typed_value number) {
  codec::check_storable_number(number);
  const std::string text = is_integer(number.type.kind)
                               ? codec::format_scalar(number)
                               : codec::to_decimal(number).normalized().to_string();
  if (!text.starts_with('-')) return append_magnitude(out, text);

  // The complement sorts larger magnitudes first. The text after '~' is only for readability.
  const std::string_view magnitude = std::string_view{text}.substr(1);
  out += '-';
  const std::size_t start = out.size();
  append_magnitude(out, magnitude);
  for (char& digit : std::span{out}.subspan(start)) {
    if (digit == '.') continue;
    digit = static_cast<char>(digit >= 'a' ? 'a' + 'z' - digit : '0' + '9' - digit);
  }
  out.append(1, '~').append(magnitude);
}

void append_native_value(std::string& out, typed_value value);

void append_members(std::string& out, typed_value record) {
  codec::for_each_child(record, codec::format_dialect::native, [&](const codec::child& member) {
    if (!codec::is_null(member.value)) {
      if (codec::is_nullable(member.value.type)) out += '+';
      append_native_value(out, member.value);
    }
    out += native_key_separator;
  });
  out.pop_back();
}

void append_native_value(std::string& out, typed_value value) {
  codec::visit_stored_value(value, [&](typed_value stored) {
    const kind stored_kind = stored.type.kind;
    if (stored_kind == kind::string) {
      append_escaped_text(out, stored.as<std::string>());
    } else if (is_number(stored_kind)) {
      append_number(out, stored);
    } else if (stored_kind == kind::bytes) {
      for (const std::byte byte : stored.as<bytes>()) {
        append_hex(out, std::to_integer<unsigned char>(byte));
      }
    } else if (stored_kind == kind::record) {
      append_members(out, stored);
    } else {
      append_escaped_text(out, codec::format_scalar(stored));
    }
  });
}

std::string escape_native_key_text(std::string_view text) {
  std::string escaped;
  append_escaped_text(escaped, text);
  return escaped;
}

class native_key_codec final : public delimited_key_codec {
 public:
  native_key_codec(const key_definition& key, std::string_view shard_label)
      : delimited_key_codec{key, escape_native_key_text(key.declared.prefix) + native_key_separator,
                            escape_native_key_text(shard_label)} {}

  [[nodiscard]] bool preserves_order(const codec::type_info& /*type*/) const override {
    return true;
  }
  [[nodiscard]] bool is_sparse() const override { return true; }

 private:
  void append_part(std::string& out, typed_value value) const override {
    append_native_key_part(out, value);
  }
  void append_string_prefix(std::string& out, const std::string& prefix) const override {
    append_escaped_text(out, prefix);
  }
  [[nodiscard]] bool has_terminator() const override { return true; }
};

}  // namespace

std::unique_ptr<const key_codec> make_native_key_codec(const key_definition& key) {
  const detail::key_info& source = key.partition_source;
  return std::make_unique<native_key_codec>(
      key, source.shard_label.empty() ? source.prefix : source.shard_label);
}

void append_native_key_part(std::string& out, typed_value value) {
  append_native_value(out, value);
  out += native_key_separator;
}

void append_native_key_part(std::string& out, std::string_view text) {
  append_escaped_text(out, text);
  out += native_key_separator;
}

}  // namespace trestle::records
