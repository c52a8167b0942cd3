#include "protocol/expressions/update.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "protocol/expressions/item_size.hpp"
#include "protocol/expressions/number.hpp"

namespace trestle::expressions {
namespace {

void expect_type(const value& operand, kind type) {
  if (operand.type != type)
    refuse("An operand in the update expression has an incorrect data type");
}

std::span<const step> get_parent_path(const path& item_path) {
  return {item_path.begin(), item_path.end() - 1};
}

void check_parent(const value& item, const path& item_path) {
  const value* const parent = find_path(item, get_parent_path(item_path));
  if (parent == nullptr || parent->type != (item_path.back().is_index() ? kind::list : kind::map)) {
    refuse("The document path provided in the update expression is invalid for update");
  }
}

void assign_path(value& item, const path& item_path, value content) {
  if (value* const existing = find_path(item, item_path)) {
    *existing = std::move(content);
  } else if (value& parent = *find_path(item, get_parent_path(item_path));
             item_path.back().is_index()) {
    parent.elements.push_back(std::move(content));
  } else {
    parent.members.push_back({std::string{item_path.back().name}, std::move(content)});
  }
}

void erase_path(value& item, const path& item_path) {
  value& parent = *find_path(item, get_parent_path(item_path));
  const step& last = item_path.back();
  if (last.is_index()) {
    parent.elements.erase(parent.elements.begin() + static_cast<std::ptrdiff_t>(last.index));
  } else {
    parent.members.erase(std::ranges::find(parent.members, last.name, &attribute::name));
  }
}

/// The result of ADD or DELETE on an attribute that exists.
std::optional<value> combine_values(symbol action, const value& current, const value& operand) {
  expect_type(current, operand.type);
  value result{.type = current.type};
  if (current.type == kind::number) {
    result.text = add_numbers(current.text, operand.text);
    return result;
  }
  const auto out = std::back_inserter(result.elements);
  if (action == symbol::add) {
    std::ranges::set_union(current.elements, operand.elements, out, is_less);
  } else {
    std::ranges::set_difference(current.elements, operand.elements, out, is_less);
  }
  if (result.elements.empty()) return std::nullopt;
  return result;
}

/// Stops an expression that copies a large attribute many times before it has used much memory.
void check_growth(std::size_t size) {
  if (size > 2 * max_item_size) refuse("Item size to update has exceeded the maximum allowed size");
}

}  // namespace

update::update(std::string_view text, substitutions& bindings)
    : expression{grammar::update, "UpdateExpression", text, bindings} {
  targets_.reserve(get_root().operands.size());
  for (const node& action : get_root().operands)
    targets_.push_back(get_path(action.operands.front()));
  check_disjoint(targets_);
  validate_node(get_root());
}

void update::validate_node(const node& tree) const {
  for (const node& operand : tree.operands) validate_node(operand);
  if (tree.type == symbol::if_not_exists) {
    check_first_is_path(tree);
  } else if (tree.type == symbol::list_append) {
    check_operand_types(tree, [](kind type) { return type == kind::list; });
  } else if (tree.type == symbol::plus || tree.type == symbol::minus) {
    check_operand_types(tree, [](kind type) { return type == kind::number; });
  } else if (tree.type == symbol::add || tree.type == symbol::subtract_set) {
    const kind type = get_constant(tree.operands[1])->type;
    if (is_set(type) || (tree.type == symbol::add && type == kind::number)) return;
    constexpr std::array names{"STRING", "NUMBER", "BINARY", "BOOLEAN", "NULL",
                               "",       "",       "",       "LIST",    "MAP"};
    refuse_expression(
        "Incorrect operand type for operator or function; operator: {0}, operand type: {1}, "
        "typeSet: ALLOWED_FOR_{0}_OPERAND",
        get_spelling(tree.type), names[static_cast<std::size_t>(type)]);
  }
}

value update::evaluate(const node& operand, const value& item) const {
  if (const value* const constant = get_constant(operand)) return *constant;
  if (operand.type == symbol::path) {
    if (const value* const found = find_path(item, get_path(operand))) return *found;
    refuse("The provided expression refers to an attribute that does not exist in the item");
  }
  if (operand.type == symbol::if_not_exists) {
    const value* const found = find_path(item, get_path(operand.operands[0]));
    return found != nullptr ? *found : evaluate(operand.operands[1], item);
  }
  value left = evaluate(operand.operands[0], item);
  expect_type(left, operand.type == symbol::list_append ? kind::list : kind::number);
  value right = evaluate(operand.operands[1], item);
  expect_type(right, left.type);
  if (operand.type == symbol::list_append) {
    std::ranges::move(right.elements, std::back_inserter(left.elements));
    check_growth(get_value_size(left));
  } else {
    left.text =
        (operand.type == symbol::plus ? add_numbers : subtract_numbers)(left.text, right.text);
  }
  return left;
}

std::optional<value> update::evaluate_action(const node& action, const value& item) const {
  if (action.type == symbol::remove) return std::nullopt;
  if (action.type == symbol::set) return evaluate(action.operands[1], item);
  const value& operand = *get_constant(action.operands[1]);
  if (const value* const current = find_path(item, get_path(action.operands[0]))) {
    return combine_values(action.type, *current, operand);
  }
  if (action.type == symbol::add) return operand;
  return std::nullopt;
}

value update::apply(const value& item) const {
  // Assigning in ascending order and then erasing in descending order keeps list indexes valid.
  std::vector<std::pair<const path*, std::optional<value>>> changes;
  changes.reserve(targets_.size());
  std::size_t written = 0;
  for (const node& action : get_root().operands) {
    const path& item_path = get_path(action.operands.front());
    const auto& content = changes.emplace_back(&item_path, evaluate_action(action, item)).second;
    if (!content) continue;
    check_depth(*content, item_path.size());
    check_growth(written += get_value_size(*content));
  }
  for (const path& item_path : targets_) check_parent(item, item_path);
  std::ranges::sort(changes,
                    [](const auto& left, const auto& right) { return *left.first < *right.first; });
  value result = item;
  for (auto& [item_path, content] : changes) {
    if (content) assign_path(result, *item_path, std::move(*content));
  }
  std::for_each(changes.rbegin(), changes.rend(), [&](const auto& change) {
    if (!change.second && find_path(item, *change.first) != nullptr)
      erase_path(result, *change.first);
  });
  return result;
}

}  // namespace trestle::expressions
