#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "json/document.hpp"

// Evaluates expressions locally, with DynamoDB's semantics. Unused placeholders are
// allowed. A refusal throws `error` with `errc::invalid_argument` and DynamoDB's message.
namespace trestle::expressions {

/// Each is a JSON object, or empty.
struct placeholders {
  std::string_view names_json;
  std::string_view values_json;
};

[[nodiscard]] bool is_condition_met(json::value item, std::string_view condition,
                                    placeholders bindings);

/// The new item's JSON.
[[nodiscard]] std::string compute_updated_item(json::value item, std::string_view update,
                                               placeholders bindings);

/// The top-level attributes that `update` sets or removes, or changes inside; each once.
[[nodiscard]] std::vector<std::string> get_updated_attributes(std::string_view update,
                                                              placeholders bindings);

}  // namespace trestle::expressions
