#pragma once

#include <cstddef>

#include "json/document.hpp"

namespace trestle::expressions {

inline constexpr std::size_t max_item_size = std::size_t{400} * 1024;

/// The size that DynamoDB compares with `max_item_size`. Refuses an invalid value.
[[nodiscard]] std::size_t get_item_size(json::value item);

}  // namespace trestle::expressions
