#include "protocol/expressions/expression.hpp"

#include <algorithm>

namespace trestle::expressions {
namespace {

/// DynamoDB's term for why the two paths cannot be used together; empty if they can.
std::string_view get_conflict_kind(const path& one, const path& two) {
  const auto [left, right] = std::ranges::mismatch(one, two);
  if (left == one.end() || right == two.end()) return "overlap";
  return left->is_index() == right->is_index() ? "" : "conflict";
}

}  // namespace

expression::expression(grammar syntax_kind, std::string_view parameter, std::string_view text,
                       substitutions& bindings)
    : parameter_{parameter}, syntax_{parse(syntax_kind, parameter, text)}, paths_{syntax_->paths} {
  for (path& item_path : paths_) {
    for (step& next : item_path) {
      if (!next.name.starts_with('#')) continue;
      const std::string_view* const name = bindings.use_name(next.name);
      if (name == nullptr) {
        refuse_expression(
            "An expression attribute name used in the document path is not defined; attribute "
            "name: {}",
            next.name);
      }
      next.name = *name;
    }
  }
  values_.reserve(syntax_->values.size());
  for (const std::string_view placeholder : syntax_->values) {
    if (values_.emplace_back(bindings.use_value(placeholder)) == nullptr) {
      refuse_expression(
          "An expression attribute value used in expression is not defined; attribute value: {}",
          placeholder);
    }
  }
}

bool expression::references_attribute(std::string_view name) const {
  return std::ranges::any_of(paths_,
                             [&](const path& item_path) { return item_path.front().name == name; });
}

void expression::check_disjoint(std::span<const path> item_paths) const {
  if (item_paths.size() < 2) return;
  std::vector<const path*> sorted;
  for (const path& item_path : item_paths) sorted.push_back(&item_path);
  std::ranges::sort(sorted, [](const path* left, const path* right) { return *left < *right; });
  const auto is_conflicting = [](const path* one, const path* two) {
    return !get_conflict_kind(*one, *two).empty();
  };
  if (std::ranges::adjacent_find(sorted, is_conflicting) == sorted.end()) return;
  // DynamoDB names the first pair as they were written.
  for (const path& two : item_paths) {
    for (const path& one : std::span{item_paths.data(), &two}) {
      if (!is_conflicting(&one, &two)) continue;
      refuse_expression(
          "Two document paths {} with each other; must remove or rewrite one of these paths; path "
          "one: {}, path two: {}",
          get_conflict_kind(one, two), format_path(one), format_path(two));
    }
  }
}

void expression::check_first_is_path(const node& call) const {
  if (call.operands.front().type != symbol::path) {
    refuse_expression("Operator or function requires a document path; operator or function: {}",
                      get_spelling(call.type));
  }
}

void expression::check_operand_types(const node& call, bool (*allowed)(kind)) const {
  for (const node& operand : call.operands) {
    std::optional<kind> type;
    if (const value* const constant = get_constant(operand)) type = constant->type;
    if (operand.type == symbol::size) type = kind::number;
    if (operand.type == symbol::list_append) type = kind::list;
    if (type && !allowed(*type)) {
      refuse_expression(
          "Incorrect operand type for operator or function; operator or function: {}, operand "
          "type: {}",
          get_spelling(call.type), get_tag(*type));
    }
  }
}

projection::projection(std::string_view text, substitutions& bindings)
    : expression{grammar::projection, "ProjectionExpression", text, bindings} {
  check_disjoint(get_paths());
}

}  // namespace trestle::expressions
