#pragma once

#include <string>
#include <string_view>

#include "json/document.hpp"
#include "trestle/untyped_table.hpp"

namespace trestle::records {

/// An item or key in DynamoDB JSON, whose attribute values are not yet validated.
struct parsed_item {
  json::document document;
  /// An object inside `document`.
  json::value attributes;
};

/// Throws `errc::invalid_data` unless `text` is one JSON object.
[[nodiscard]] parsed_item parse_item_text(std::string_view text, item_format format);

/// `item` is in DynamoDB JSON.
[[nodiscard]] std::string format_item_text(json::value item, item_format format);

}  // namespace trestle::records
