#pragma once

#include <string>
#include <string_view>

#include "codec/typed_value.hpp"
#include "json/writer.hpp"
#include "trestle/decimal.hpp"

// The text of each scalar type, which every format shares. Invalid values throw `error`.
namespace trestle::codec {

/// Appends a scalar's text, neither quoted nor escaped: digits, a name, base64 and so on.
void append_scalar(std::string& out, typed_value value, format_dialect dialect);

/// Writes that text as a JSON string.
void write_quoted_scalar(json::writer& out, typed_value value, format_dialect dialect);

/// The text of a scalar, which may be inside a converter.
[[nodiscard]] std::string format_scalar(typed_value value,
                                        format_dialect dialect = format_dialect::native);

/// The same, but identical for equal values.
[[nodiscard]] std::string format_map_key(typed_value key, format_dialect dialect);

/// Reads that text. Throws if `type` cannot represent the value.
void read_scalar(const type_info& type, void* target, std::string_view text);

/// The exact value of any number, which may be inside a converter.
[[nodiscard]] decimal to_decimal(typed_value number);

/// Throws unless a floating-point `value` lies in DynamoDB's range. Other values pass.
void check_storable_number(typed_value value);

struct integer_range {
  decimal min;
  decimal max;
};
[[nodiscard]] integer_range get_integer_range(const type_info& integer);

}  // namespace trestle::codec
