#pragma once

#include <compare>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/expressions/value.hpp"

namespace trestle::expressions {

/// A member of a map or, where `name` is empty, an element of a list.
struct step {
  std::string_view name = {};
  std::size_t index = 0;

  [[nodiscard]] bool is_index() const { return name.empty(); }
  bool operator==(const step&) const = default;
  std::strong_ordering operator<=>(const step&) const = default;
};

using path = std::vector<step>;

/// The value at `item_path` in `item`, or null.
[[nodiscard]] const value* find_path(const value& item, std::span<const step> item_path);
[[nodiscard]] value* find_path(value& item, std::span<const step> item_path);

/// The parts of `item` at `item_paths`, none of which may be a prefix of another.
[[nodiscard]] value project_paths(const value& item, std::span<const path> item_paths);

/// As in DynamoDB's messages: "[a, [0], b]".
[[nodiscard]] std::string format_path(const path& item_path);

}  // namespace trestle::expressions
