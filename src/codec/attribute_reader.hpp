#pragma once

#include <bitset>
#include <string_view>

#include "codec/typed_value.hpp"
#include "json/document.hpp"

// DynamoDB JSON straight to C++ values. A type mismatch throws `error` with
// `errc::invalid_data`, naming the field.
namespace trestle::codec {

/// Fields of a record, by index.
using field_set = std::bitset<detail::max_fields>;

/// Fills a record that has its initial values. Unknown attributes, and fields outside
/// `selected_fields`, are ignored.
void read_fields(const type_info& type, void* record, json::value item, format_dialect dialect,
                 const field_set& selected_fields = field_set{}.set());

/// Reads what `encode_plain_json` writes.
void read_plain_json(const type_info& type, void* target, std::string_view text,
                     format_dialect dialect);

}  // namespace trestle::codec
