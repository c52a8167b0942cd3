#include "trestle/detail/terms.hpp"

#include "core/fail.hpp"
#include "trestle/raw.hpp"

namespace trestle::detail {
namespace {

term_ptr share_term(term new_term) { return std::make_shared<const term>(std::move(new_term)); }

}  // namespace

term_ptr make_condition(condition_op op, term_argument subject) {
  return make_condition(op, std::move(subject), std::vector<operand>{});
}

term_ptr make_condition(condition_op op, term_argument subject, term_argument other) {
  term new_term{.op = op};
  new_term.arguments.reserve(2);
  new_term.arguments.push_back(std::move(subject));
  new_term.arguments.push_back(std::move(other));
  return share_term(std::move(new_term));
}

term_ptr make_condition(condition_op op, term_argument subject, std::vector<operand> values) {
  term new_term{.op = op};
  new_term.arguments.reserve(1 + values.size());
  new_term.arguments.push_back(std::move(subject));
  for (operand& value : values) new_term.arguments.push_back({.value = std::move(value)});
  return share_term(std::move(new_term));
}

term_ptr make_raw_condition(raw_expression raw) { return share_term({.raw = std::move(raw)}); }

term_ptr combine(condition_op op, const term_ptr& left, const term_ptr& right) {
  if (!left || !right) return left ? left : right;
  term new_term{.op = op};
  for (const term_ptr& side : {left, right}) {
    if (side->op == op) {
      new_term.children.insert(new_term.children.end(), side->children.begin(),
                               side->children.end());
    } else {
      new_term.children.push_back(side);
    }
  }
  return share_term(std::move(new_term));
}

term_ptr negate(const term_ptr& inner) {
  if (!inner) fail(errc::invalid_argument, "an empty predicate cannot be negated");
  if (inner->op == condition_op::negation) return inner->children.front();
  return share_term({.op = condition_op::negation, .children = {inner}});
}

raw_expression make_raw(std::string text, raw_names names, const raw_values& values) {
  raw_expression raw{std::move(text), std::move(names)};
  for (const auto& [placeholder, value] : values)
    raw.values.emplace_back(placeholder, value.operand);
  return raw;
}

}  // namespace trestle::detail
