#include "protocol/expressions/condition.hpp"

#include <algorithm>
#include <string>

#include "json/text.hpp"

namespace trestle::expressions {
namespace {

bool is_text(kind type) { return type == kind::string || type == kind::binary; }
bool has_size(kind type) {
  return type != kind::number && type != kind::boolean && type != kind::null;
}

/// DynamoDB measures a string in UTF-16 code units.
std::size_t get_length(const value& content) {
  if (content.type != kind::string) {
    return content.text.size() + content.elements.size() + content.members.size();
  }
  std::size_t units = 0;
  for (const char next : content.text) {
    const auto byte = static_cast<unsigned char>(next);
    if ((byte & 0xC0U) != 0x80) units += byte >= 0xF0 ? 2 : 1;
  }
  return units;
}

bool contains(const value& whole, const value& part) {
  if (is_text(whole.type)) {
    return whole.type == part.type && whole.text.contains(part.text);
  }
  return std::ranges::any_of(whole.elements,
                             [&](const value& each) { return is_equal(each, part); });
}

/// Applies a binary operator to operands, either of which may be absent.
bool apply_operator(symbol test, const value* left, const value* right) {
  if (test == symbol::not_equal) return !apply_operator(symbol::equal, left, right);
  if (left == nullptr || right == nullptr) return false;
  if (test == symbol::equal) return is_equal(*left, *right);
  if (test == symbol::contains) return contains(*left, *right);
  if (test == symbol::attribute_type) {
    return right->type == kind::string && right->text == get_tag(left->type);
  }
  if (left->type != right->type || !is_ordered(left->type)) return false;
  switch (test) {
    case symbol::begins_with: return is_text(left->type) && left->text.starts_with(right->text);
    case symbol::less: return is_less(*left, *right);
    case symbol::less_or_equal: return !is_less(*right, *left);
    case symbol::greater: return is_less(*right, *left);
    default: return !is_less(*left, *right);
  }
}

std::string format_operand(const value& bound) {
  const std::string text = bound.type == kind::binary ? json::to_base64(bound.text) : bound.text;
  return fmt::format("AttributeValue: {{{}:{}}}", get_tag(bound.type), text);
}

/// The equivalent operator for swapped operands.
symbol mirror_operator(symbol test) {
  switch (test) {
    case symbol::less: return symbol::greater;
    case symbol::less_or_equal: return symbol::greater_or_equal;
    case symbol::greater: return symbol::less;
    case symbol::greater_or_equal: return symbol::less_or_equal;
    default: return test;
  }
}

}  // namespace

condition::condition(std::string_view parameter, std::string_view text, substitutions& bindings)
    : expression{grammar::condition, parameter, text, bindings} {
  validate_node(get_root());
}

void condition::validate_node(const node& tree) const {
  for (const node& operand : tree.operands) validate_node(operand);
  constexpr std::size_t max_in_operands = 100;
  switch (tree.type) {
    case symbol::attribute_exists:
    case symbol::attribute_not_exists: check_first_is_path(tree); break;
    case symbol::attribute_type: check_type_name(tree); break;
    case symbol::size: check_operand_types(tree, has_size); break;
    case symbol::begins_with: check_operand_types(tree, is_text); break;
    case symbol::between: check_bounds(tree); break;
    case symbol::less:
    case symbol::less_or_equal:
    case symbol::greater:
    case symbol::greater_or_equal: check_operand_types(tree, is_ordered); break;
    case symbol::in:
      if (tree.operands.size() - 1 > max_in_operands) {
        refuse_expression(
            "The IN operator is provided with too many operands; number of operands: {}",
            tree.operands.size() - 1);
      }
      break;
    default: break;
  }
  check_distinct(tree);
}

void condition::check_distinct(const node& tree) const {
  if (tree.operands.empty() || tree.operands.front().type != symbol::path) return;
  const path& first = get_path(tree.operands.front());
  for (const node& other : std::span{tree.operands}.subspan(1)) {
    if (other.type == symbol::path && get_path(other) == first) {
      refuse_expression(
          "The first operand must be distinct from the remaining operands for this operator or "
          "function; operator: {}, first operand: {}",
          get_spelling(tree.type), format_path(first));
    }
  }
}

void condition::check_bounds(const node& tree) const {
  check_operand_types(tree, is_ordered);
  const value* const lower = get_constant(tree.operands[1]);
  const value* const upper = get_constant(tree.operands[2]);
  if (lower == nullptr || upper == nullptr || apply_operator(symbol::less_or_equal, lower, upper))
    return;
  refuse_expression(
      "The BETWEEN operator requires {}; lower bound operand: {}, upper bound operand: {}",
      lower->type == upper->type ? "upper bound to be greater than or equal to lower bound"
                                 : "same data type for lower and upper bounds",
      format_operand(*lower), format_operand(*upper));
}

void condition::check_type_name(const node& call) const {
  check_operand_types({.type = call.type, .operands = {call.operands[1]}},
                      [](kind type) { return type == kind::string; });
  const value* const name = get_constant(call.operands[1]);
  if (name != nullptr && !parse_kind(name->text)) {
    refuse_expression(
        "Invalid attribute type name found; type: {}, valid types: "
        "{{B,NULL,SS,BOOL,L,BS,N,NS,S,M}}",
        name->text);
  }
}

const value* condition::evaluate(const node& operand, const value& item, value& temporary) const {
  if (operand.type == symbol::path) return find_path(item, get_path(operand));
  if (operand.type == symbol::value) return get_constant(operand);
  const value* const measured = evaluate(operand.operands.front(), item, temporary);
  if (measured == nullptr || !has_size(measured->type)) return nullptr;
  temporary = {.type = kind::number, .text = std::to_string(get_length(*measured))};
  return &temporary;
}

bool condition::is_satisfied_by(const node& tree, const value& item) const {
  const auto is_true = [&](const node& part) { return is_satisfied_by(part, item); };
  if (tree.type == symbol::all) return std::ranges::all_of(tree.operands, is_true);
  if (tree.type == symbol::any) return std::ranges::any_of(tree.operands, is_true);
  if (tree.type == symbol::negation) return !is_true(tree.operands.front());

  value left_temporary;
  const value* const left = evaluate(tree.operands.front(), item, left_temporary);
  const auto compare_with = [&](symbol test, const node& right) {
    value temporary;
    return apply_operator(test, left, evaluate(right, item, temporary));
  };
  switch (tree.type) {
    case symbol::attribute_exists: return left != nullptr;
    case symbol::attribute_not_exists: return left == nullptr;
    case symbol::between:
      return compare_with(symbol::greater_or_equal, tree.operands[1]) &&
             compare_with(symbol::less_or_equal, tree.operands[2]);
    case symbol::in:
      return std::any_of(tree.operands.begin() + 1, tree.operands.end(),
                         [&](const node& choice) { return compare_with(symbol::equal, choice); });
    default: return compare_with(tree.type, tree.operands[1]);
  }
}

std::vector<key_term> condition::get_key_terms() const {
  std::vector<key_term> terms;
  terms.reserve(2);
  collect_terms(get_root(), terms);
  return terms;
}

void condition::collect_terms(const node& tree, std::vector<key_term>& terms) const {
  if (tree.type == symbol::all) {
    for (const node& part : tree.operands) collect_terms(part, terms);
    return;
  }
  const key_term term = make_key_term(tree);
  if (std::ranges::find(terms, term.name, &key_term::name) != terms.end()) {
    refuse("KeyConditionExpressions must only contain one condition per key");
  }
  terms.push_back(term);
}

key_term condition::make_key_term(const node& tree) const {
  const bool requires_name_first = tree.type == symbol::between || tree.type == symbol::begins_with;
  if (tree.type == symbol::not_equal || (tree.type > symbol::between && !requires_name_first)) {
    refuse("Invalid operator used in KeyConditionExpression: {}", get_spelling(tree.type));
  }
  const bool is_name_first = tree.operands.front().type == symbol::path;
  key_term term{.name = {}, .test = is_name_first ? tree.type : mirror_operator(tree.type)};
  for (const node& operand : tree.operands) {
    if (operand.type == symbol::size) {
      refuse("KeyConditionExpressions cannot contain nested operations");
    }
    if (const value* const constant = get_constant(operand)) {
      (term.operand == nullptr ? term.operand : term.upper) = constant;
      continue;
    }
    if (!term.name.empty()) {
      refuse(
          "Invalid condition in KeyConditionExpression: Multiple attribute names used in one "
          "condition");
    }
    if (get_path(operand).size() > 1) {
      refuse("KeyConditionExpressions cannot have conditions on nested attributes");
    }
    term.name = get_path(operand).front().name;
  }
  if (requires_name_first && !is_name_first) {
    refuse(
        "Invalid condition in KeyConditionExpression: {} operator must have the key attribute as "
        "its first operand",
        get_spelling(tree.type));
  }
  if (term.name.empty()) {
    refuse("Invalid condition in KeyConditionExpression: No key attribute specified");
  }
  return term;
}

}  // namespace trestle::expressions
