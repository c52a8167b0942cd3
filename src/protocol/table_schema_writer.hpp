#pragma once

#include <span>
#include <string>
#include <string_view>

#include "json/writer.hpp"
#include "trestle/table_schema.hpp"

// Each `write_` function adds members to the object that is open in `out`.
namespace trestle::protocol {

void write_key_schema(json::writer& out, const key_schema& keys);
void write_attribute_definitions(json::writer& out, std::span<const key_attribute> attributes);
void write_projection(json::writer& out, const index_schema& index);
void write_ttl_specification(json::writer& out, std::string_view ttl_attribute);

/// The members of CreateTable input other than TableName. Throws `errc::unsupported` if `schema`
/// has `unsupported_settings`.
void write_table_creation(json::writer& out, const table_schema& schema);

/// The members of UpdateTable input, other than TableName, that add the global index `index` to a
/// table whose key is `table_keys`.
void write_index_creation(json::writer& out, const key_schema& table_keys,
                          const index_schema& index);

/// Returns the template of `table_schema::to_cloudformation`. `metadata`, unless it is empty, is
/// the JSON of the template's Metadata section.
[[nodiscard]] std::string make_cloudformation_template(std::string_view table_name,
                                                       const table_schema& schema,
                                                       std::string_view metadata = {});

}  // namespace trestle::protocol
