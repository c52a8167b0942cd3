#pragma once

#include <string>
#include <string_view>

#include "json/document.hpp"
#include "json/writer.hpp"
#include "protocol/expressions/value.hpp"
#include "trestle/detail/function_ref.hpp"

// Values to and from DynamoDB JSON. Reading refuses what DynamoDB refuses, and throws `error` with
// `errc::invalid_data` for JSON of the wrong shape.
namespace trestle::expressions {

[[nodiscard]] value read_value(json::value source);
[[nodiscard]] value read_item(json::value source);
/// Only the attributes whose names satisfy `is_selected`, of an item known to be valid.
[[nodiscard]] value read_item(json::value source,
                              detail::function_ref<bool(std::string_view)> is_selected);

void write_value(json::writer& out, const value& content);
void write_item(json::writer& out, const value& item);
[[nodiscard]] std::string encode_item(const value& item);

/// DynamoDB's refusal of an object that must have one member out of several.
[[noreturn]] void refuse_multiple_types();

}  // namespace trestle::expressions
