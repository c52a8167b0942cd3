#pragma once

#include <string_view>
#include <vector>

#include "protocol/expressions/expression.hpp"

namespace trestle::expressions {

/// A query's condition on one key attribute.
struct key_term {
  std::string_view name;
  /// A comparison other than `not_equal`, or `between`, or `begins_with`.
  symbol test = symbol::equal;
  const value* operand = nullptr;
  /// The upper bound of `between`; otherwise null.
  const value* upper = nullptr;
};

class condition : public expression {
 public:
  /// `parameter` is a literal such as "FilterExpression".
  condition(std::string_view parameter, std::string_view text, substitutions& bindings);

  /// An absent item is an empty map.
  [[nodiscard]] bool is_satisfied_by(const value& item) const {
    return is_satisfied_by(get_root(), item);
  }

  /// Refuses a condition that is not a conjunction of such terms.
  [[nodiscard]] std::vector<key_term> get_key_terms() const;

 private:
  void validate_node(const node& tree) const;
  void check_distinct(const node& tree) const;
  void check_bounds(const node& tree) const;
  void check_type_name(const node& call) const;
  [[nodiscard]] bool is_satisfied_by(const node& tree, const value& item) const;
  [[nodiscard]] const value* evaluate(const node& operand, const value& item,
                                      value& temporary) const;
  void collect_terms(const node& tree, std::vector<key_term>& terms) const;
  [[nodiscard]] key_term make_key_term(const node& tree) const;
};

}  // namespace trestle::expressions
