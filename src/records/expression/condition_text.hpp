#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "records/entity.hpp"
#include "records/expression/placeholders.hpp"

namespace trestle::records {

/// A filter only sees records that exist; the condition of a write may find none.
enum class condition_use : std::uint8_t { filter, write };

/// A condition expression that can be joined to others without further parentheses. It tests a
/// field that is not stored as a reader would see it: an empty set, or its default.
[[nodiscard]] std::string format_condition(const entity& type, const detail::term& condition,
                                           condition_use use, placeholders& names);

/// Evaluates `condition` locally. `item` is empty if there is no record.
[[nodiscard]] bool evaluate_condition(const entity& type, const detail::term& condition,
                                      std::optional<json::value> item);

}  // namespace trestle::records
