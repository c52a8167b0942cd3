#pragma once

#include <string>

#include "codec/typed_value.hpp"
#include "json/writer.hpp"

// Encodes C++ values as DynamoDB JSON. An invalid value throws `error`, naming the field.
namespace trestle::codec {

/// Writes an attribute value such as {"N":"1"}. An empty optional is NULL, and an empty set, which
/// DynamoDB cannot store, is an empty list.
void write_attribute(json::writer& out, typed_value value, format_dialect dialect);

/// Writes a record's field as a member, unless it is omitted.
void write_field(json::writer& out, const field_info& field, const void* value,
                 format_dialect dialect);

/// Whether a field with this value has no attribute.
[[nodiscard]] bool is_omitted(typed_value field, format_dialect dialect);

/// Whether a missing attribute decodes as the empty value of this field type.
[[nodiscard]] bool is_empty_when_absent(const type_info& field, format_dialect dialect);

}  // namespace trestle::codec
