#pragma once

#include <span>
#include <string>
#include <string_view>

#include "json/document.hpp"
#include "trestle/table_schema.hpp"

// Items in DynamoDB JSON, formatted for people.
namespace trestle::cli {

/// A line for each of `items`. With `is_for_terminal`, escapes more than JSON requires.
[[nodiscard]] std::string format_item_lines(std::span<const std::string> items,
                                            bool is_for_terminal);

/// An attribute value without its type tags.
[[nodiscard]] std::string format_attribute_value(json::value value);

/// A key attribute as `table query` takes it: without quotes, and in Base64 if it is binary.
[[nodiscard]] std::string_view get_key_text(json::value item, const key_attribute& attribute);

}  // namespace trestle::cli
