#include "codec/scalars.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "codec/java_numbers.hpp"
#include "core/fail.hpp"
#include "core/time_text.hpp"
#include "json/text.hpp"
#include "trestle/bytes.hpp"
#include "trestle/uuid.hpp"

namespace trestle::codec {
namespace {

/// Calls `visit` with a zero of the unsigned type that is `width` bytes wide.
template <class Visitor>
auto visit_width(std::size_t width, Visitor visit) {
  switch (width) {
    case 1: return visit(std::uint8_t{});
    case 2: return visit(std::uint16_t{});
    case 4: return visit(std::uint32_t{});
    default: return visit(std::uint64_t{});
  }
}

std::uint64_t load_bits(typed_value value) {
  return visit_width(value.type.width, [&](auto bits) -> std::uint64_t {
    std::memcpy(&bits, value.data, sizeof bits);
    return bits;
  });
}

void store_bits(const type_info& type, void* target, std::uint64_t value) {
  visit_width(type.width, [&](auto bits) {
    bits = static_cast<decltype(bits)>(value);
    std::memcpy(target, &bits, sizeof bits);
  });
}

std::size_t count_unused_bits(const type_info& integer) { return 64 - 8 * integer.width; }

std::int64_t load_signed(typed_value value) {
  const std::size_t shift = count_unused_bits(value.type);
  return static_cast<std::int64_t>(load_bits(value) << shift) >> shift;
}

template <class Number>
void append_number(std::string& out, Number value) {
  std::array<char, 32> digits;
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

template <class Float>
Float require_finite(Float value) {
  if (!std::isfinite(value)) fail(errc::invalid_argument, "{} cannot be stored", value);
  return value;
}

template <class Float>
void append_float(std::string& out, Float value, format_dialect dialect) {
  require_finite(value);
  if (dialect == format_dialect::native) return append_number(out, value);
  std::string shortest;
  append_number(shortest, std::abs(value));
  append_java_float(out, std::signbit(value), decimal{shortest});
}

json::base64 get_base64(typed_value value) {
  const auto& data = value.as<bytes>();
  return {{reinterpret_cast<const char*>(data.data()), data.size()}};
}

/// Java writes the fewest of 0, 3, 6 or 9 digits that are exact.
int count_fraction_digits(std::uint32_t nanoseconds, format_dialect dialect) {
  int digits = 9;
  for (; dialect == format_dialect::java && digits > 0 && nanoseconds % 1000 == 0; digits -= 3) {
    nanoseconds /= 1000;
  }
  return digits;
}

std::string_view get_enumerator_name(typed_value value) {
  const std::uint64_t bits = load_bits(value);
  const auto found =
      std::ranges::find(value.type.enumerators, bits, &detail::enumerator_info::bits);
  if (found == value.type.enumerators.end()) {
    fail(errc::invalid_argument, "the enum value {} has no name in describe()", bits);
  }
  return found->name;
}

template <class Number>
bool parse_number(std::string_view text, Number& value) {
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
  return failure == std::errc{} && end == text.end();
}

template <class Integer>
void read_integer(const type_info& type, void* target, std::string_view text) {
  Integer value = 0;
  // Whole numbers may also be written as 1E+3 or 5.0.
  const bool whole =
      parse_number(text, value) || parse_number(decimal{text}.normalized().to_string(), value);
  const std::size_t shift = count_unused_bits(type);
  if (!whole || value < (std::numeric_limits<Integer>::min() >> shift) ||
      value > (std::numeric_limits<Integer>::max() >> shift)) {
    const auto [min, max] = get_integer_range(type);
    fail(errc::invalid_data, "{} is not a whole number from {} to {}", quote_excerpt(text),
         min.to_string(), max.to_string());
  }
  store_bits(type, target, static_cast<std::uint64_t>(value));
}

template <class Float>
void read_float(void* target, std::string_view text) {
  Float value = 0;
  if (!parse_number(text, value) || !std::isfinite(value)) {
    fail(errc::invalid_data, "{} does not fit a {}-bit floating-point number", quote_excerpt(text),
         8 * sizeof value);
  }
  *static_cast<Float*>(target) = value;
}

void read_bytes(void* target, std::string_view text) {
  const auto data = json::from_base64(text);
  if (!data) fail(errc::invalid_data, "{} is not base64", quote_excerpt(text));
  const auto raw = std::as_bytes(std::span{*data});
  static_cast<bytes*>(target)->assign(raw.begin(), raw.end());
}

void read_time(void* target, std::string_view text) {
  const auto time = parse_time(text);
  if (!time) {
    fail(errc::invalid_data, "{} is not a time such as 2024-02-29T12:00:00Z", quote_excerpt(text));
  }
  *static_cast<instant*>(target) = *time;
}

void read_enumerator(const type_info& type, void* target, std::string_view text) {
  const auto found = std::ranges::find(type.enumerators, text, &detail::enumerator_info::name);
  if (found == type.enumerators.end()) {
    fail(errc::invalid_data, "{} is not one of the enum's names", quote_excerpt(text));
  }
  store_bits(type, target, found->bits);
}

}  // namespace

void append_scalar(std::string& out, typed_value value, format_dialect dialect) {
  switch (value.type.kind) {
    case kind::string: out += value.as<std::string>(); break;
    case kind::boolean: out += value.as<bool>() ? "true" : "false"; break;
    case kind::signed_integer: append_number(out, load_signed(value)); break;
    case kind::unsigned_integer: append_number(out, load_bits(value)); break;
    case kind::float32: append_float(out, value.as<float>(), dialect); break;
    case kind::float64: append_float(out, value.as<double>(), dialect); break;
    case kind::uuid: out += value.as<uuid>().to_string(); break;
    case kind::enumeration: out += get_enumerator_name(value); break;
    case kind::decimal:
      out += dialect == format_dialect::java ? format_java_decimal(value.as<decimal>())
                                             : value.as<decimal>().to_string();
      break;
    case kind::bytes: out += json::to_base64(get_base64(value).data); break;
    case kind::time: {
      const auto& time = value.as<instant>();
      append_time(out, time, count_fraction_digits(time.nanoseconds, dialect));
      break;
    }
    default: fail(errc::invalid_argument, "expected a single value, not a container or struct");
  }
}

void write_quoted_scalar(json::writer& out, typed_value value, format_dialect dialect) {
  const kind value_kind = value.type.kind;
  // The common kinds are written without a temporary string.
  if (value_kind == kind::string) {
    out.write_value(value.as<std::string>());
  } else if (value_kind == kind::signed_integer) {
    out.write_value(json::quoted{load_signed(value)});
  } else if (value_kind == kind::unsigned_integer) {
    out.write_value(json::quoted{load_bits(value)});
  } else if (value_kind == kind::float64 && dialect == format_dialect::native) {
    out.write_value(json::quoted{require_finite(value.as<double>())});
  } else if (value_kind == kind::enumeration) {
    out.write_value(get_enumerator_name(value));
  } else if (value_kind == kind::bytes) {
    out.write_value(get_base64(value));
  } else {
    out.write_value(format_scalar(value, dialect));
  }
}

std::string format_scalar(typed_value value, format_dialect dialect) {
  std::string text;
  visit_stored_value(value, [&](typed_value stored) { append_scalar(text, stored, dialect); });
  return text;
}

std::string format_map_key(typed_value key, format_dialect dialect) {
  if (key.type.kind == kind::string) return key.as<std::string>();
  const kind value_kind = get_stored_type(key.type).kind;
  return is_number(value_kind) && !is_integer(value_kind) ? to_decimal(key).normalized().to_string()
                                                          : format_scalar(key, dialect);
}

void read_scalar(const type_info& type, void* target, std::string_view text) {
  switch (type.kind) {
    case kind::string: static_cast<std::string*>(target)->assign(text); break;
    case kind::signed_integer: read_integer<std::int64_t>(type, target, text); break;
    case kind::unsigned_integer: read_integer<std::uint64_t>(type, target, text); break;
    case kind::float32: read_float<float>(target, text); break;
    case kind::float64: read_float<double>(target, text); break;
    case kind::decimal: *static_cast<decimal*>(target) = decimal{text}; break;
    case kind::uuid: *static_cast<uuid*>(target) = uuid::parse(text); break;
    case kind::bytes: read_bytes(target, text); break;
    case kind::time: read_time(target, text); break;
    case kind::enumeration: read_enumerator(type, target, text); break;
    case kind::converted:
      type.add_element(target,
                       [&](void* /*key*/, void* in) { read_scalar(type.element(), in, text); });
      break;
    default: fail(errc::invalid_data, "{} cannot be read as this type", quote_excerpt(text));
  }
}

decimal to_decimal(typed_value number) {
  if (number.type.kind == kind::decimal) return number.as<decimal>();
  return decimal{format_scalar(number)};
}

void check_storable_number(typed_value value) {
  if (value.type.kind != kind::float64) return;  // Every float lies inside the range.
  const double size = std::abs(value.as<double>());
  const bool in_range = size >= 1e-130 && size < 1e126;  // False for NaN.
  if (size != 0 && !in_range) {
    fail(errc::invalid_argument,
         "{} cannot be stored: a number must be zero, or from 1E-130 to below 1E+126",
         value.as<double>());
  }
}

integer_range get_integer_range(const type_info& integer) {
  const std::size_t shift = count_unused_bits(integer);
  if (integer.kind == kind::unsigned_integer) {
    return {0, std::numeric_limits<std::uint64_t>::max() >> shift};
  }
  return {std::numeric_limits<std::int64_t>::min() >> shift,
          std::numeric_limits<std::int64_t>::max() >> shift};
}

}  // namespace trestle::codec
