#pragma once

#include "json/document.hpp"
#include "trestle/table_schema.hpp"

// Both functions throw `errc::invalid_data` for JSON of another structure.
namespace trestle::protocol {

/// Parses CreateTable input, or the properties of a CloudFormation table. Ignores TableName.
[[nodiscard]] table_schema parse_table_definition(json::value definition);

/// Parses the member `Table` of a DescribeTable response, which does not include the TTL setting.
[[nodiscard]] table_description parse_table_description(json::value table);

}  // namespace trestle::protocol
