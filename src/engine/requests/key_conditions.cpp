#include "engine/requests/key_conditions.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "engine/items/key_checks.hpp"
#include "engine/requests/parameter_reader.hpp"
#include "protocol/expressions/value_json.hpp"

namespace trestle::engine {
namespace {

using expressions::key_term;
using expressions::symbol;

symbol parse_legacy_operator(std::string_view name) {
  constexpr auto tests = std::to_array<std::pair<std::string_view, symbol>>({
      {"EQ", symbol::equal},
      {"LT", symbol::less},
      {"LE", symbol::less_or_equal},
      {"GT", symbol::greater},
      {"GE", symbol::greater_or_equal},
      {"BETWEEN", symbol::between},
      {"BEGINS_WITH", symbol::begins_with},
  });
  for (const auto& [operator_name, test] : tests) {
    if (operator_name == name) return test;
  }
  refuse("Attempted conditional constraint is not an indexable operation");
}

void check_operands(const key_schema& keys, const key_attribute& part, const key_term& term) {
  for (const value* const operand : {term.operand, term.upper}) {
    if (operand == nullptr) continue;
    if (operand->type != to_kind(part.type)) {
      refuse_parameter("Condition parameter type does not match schema type");
    }
    check_key_length(keys, part.name, *operand);
  }
}

}  // namespace

key_conditions::key_conditions(const std::optional<expressions::condition>& expression,
                               std::optional<json::value> legacy) {
  if (expression) {
    terms_ = expression->get_key_terms();
  } else if (legacy) {
    for (const auto [name, source] : legacy->members()) add_legacy_term(name, source);
  } else {
    refuse(
        "Either the KeyConditions or KeyConditionExpression parameter must be specified in the "
        "request.");
  }
  if (terms_.empty() || terms_.size() > 2) refuse("Conditions can be of length 1 or 2 only");
}

void key_conditions::add_legacy_term(std::string_view name, json::value source) {
  parameter_reader parameters{source, fmt::format("keyConditions.{}.member.", name)};
  const std::string_view comparison =
      parameters.take_enum(parameters.require_member("ComparisonOperator"),
                           {"IN", "NULL", "BETWEEN", "LT", "NOT_CONTAINS", "EQ", "GT", "NOT_NULL",
                            "NE", "LE", "BEGINS_WITH", "GE", "CONTAINS"});
  const std::vector<json::value> encoded_operands = parameters.take_list("AttributeValueList");
  parameters.finish();
  std::vector<value>& operands = legacy_operands_.emplace_back();
  for (const json::value element : encoded_operands)
    operands.push_back(expressions::read_value(element));
  const symbol test = parse_legacy_operator(comparison);
  if (operands.size() != (test == symbol::between ? 2 : 1)) {
    refuse_parameter("Invalid number of argument(s) for the {} ComparisonOperator", comparison);
  }
  const kind type = operands.front().type;
  if (operands.back().type != type) {
    refuse_parameter("AttributeValues inside AttributeValueList must be of same type");
  }
  if ((test != symbol::equal && !is_ordered(type)) ||
      (test == symbol::begins_with && type == kind::number)) {
    refuse_parameter("ComparisonOperator {} is not valid for {} AttributeValue type", comparison,
                     get_tag(type));
  }
  if (test == symbol::between && is_less(operands.back(), operands.front())) {
    refuse(
        "The BETWEEN condition was provided a range where the lower bound is greater than the "
        "upper bound");
  }
  terms_.push_back({name, test, &operands.front(), operands.size() > 1 ? &operands[1] : nullptr});
}

const key_term* key_conditions::find_term(const key_attribute* part) const {
  if (part == nullptr) return nullptr;
  const auto found = std::ranges::find(terms_, part->name, &key_term::name);
  return found == terms_.end() ? nullptr : &*found;
}

ports::row_range key_conditions::get_range(const key_encoder& encoder) const {
  const key_schema& keys = encoder.get_keys();
  if (terms_.size() > get_key_parts(keys).size()) refuse("Query key condition not supported");
  for (const key_attribute& part : get_key_parts(keys) | std::views::take(terms_.size())) {
    const key_term* const term = find_term(&part);
    if (term == nullptr) refuse("Query condition missed key schema element: {}", part.name);
    check_operands(keys, part, *term);
  }
  const key_term& first = *find_term(&get_partition_key(keys));
  if (first.test != symbol::equal) refuse("Query key condition not supported");
  return encoder.get_partition_range(*first.operand, find_term(find_sort_key(keys)));
}

ports::row_range key_conditions::get_range_in_partition(const key_encoder& encoder,
                                                        const value& item) const {
  return encoder.get_partition_range(*item.find(get_partition_key(encoder.get_keys()).name),
                                     find_term(find_sort_key(encoder.get_keys())));
}

}  // namespace trestle::engine
