#pragma once

#include <optional>
#include <vector>

#include "engine/items/key_encoder.hpp"
#include "json/document.hpp"

namespace trestle::engine {

/// The key conditions of a query, from a KeyConditionExpression or the legacy KeyConditions.
class key_conditions {
 public:
  /// Refers to whichever of the two is given.
  key_conditions(const std::optional<expressions::condition>& expression,
                 std::optional<json::value> legacy);

  /// The rows that it selects. Refuses conditions that do not match the key schema.
  [[nodiscard]] ports::row_range get_range(const key_encoder& encoder) const;
  /// The rows that it would select in the partition of `item`. Call it only once `get_range` has
  /// succeeded.
  [[nodiscard]] ports::row_range get_range_in_partition(const key_encoder& encoder,
                                                        const value& item) const;

 private:
  void add_legacy_term(std::string_view name, json::value source);
  [[nodiscard]] const expressions::key_term* find_term(const key_attribute* part) const;

  std::vector<expressions::key_term> terms_;
  std::vector<std::vector<value>> legacy_operands_;
};

}  // namespace trestle::engine
