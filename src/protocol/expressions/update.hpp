#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "protocol/expressions/expression.hpp"

namespace trestle::expressions {

class update : public expression {
 public:
  update(std::string_view text, substitutions& bindings);

  /// The new item. Every operand and list index refers to `item` as it was.
  [[nodiscard]] value apply(const value& item) const;

  /// The paths that it sets or removes.
  [[nodiscard]] std::span<const path> get_targets() const { return targets_; }

 private:
  void validate_node(const node& tree) const;
  [[nodiscard]] value evaluate(const node& operand, const value& item) const;
  /// The new value of the action's target; empty if the target is to be absent.
  [[nodiscard]] std::optional<value> evaluate_action(const node& action, const value& item) const;

  std::vector<path> targets_;
};

}  // namespace trestle::expressions
