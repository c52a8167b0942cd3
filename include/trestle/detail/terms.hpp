#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "trestle/detail/type_info.hpp"

// Conditions and updates once their types have been checked.
namespace trestle::detail {

/// A struct's member, a map's key, or else a list's position.
struct path_step {
  member_id member = nullptr;
  operand key = {};
  std::size_t position = 0;
};
using path_steps = std::vector<path_step>;

/// A path, the size of one, or else a value.
struct term_argument {
  path_steps path = {};
  bool size = false;
  operand value = {};
};

struct raw_expression {
  std::string text = {};
  std::vector<std::pair<std::string, std::string>> names = {};
  std::vector<std::pair<std::string, operand>> values = {};
};

enum class condition_op : std::uint8_t {
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  between,
  in,
  begins_with,
  contains,
  has_type,
  exists,
  absent,
  all_of,
  any_of,
  negation,
  raw,
};

struct term;
/// Null stands for no condition.
using term_ptr = std::shared_ptr<const term>;

struct term {
  condition_op op = condition_op::raw;
  /// The first is the path that is tested.
  std::vector<term_argument> arguments = {};
  std::vector<term_ptr> children = {};
  raw_expression raw = {};
};

[[nodiscard]] term_ptr make_condition(condition_op op, term_argument subject);
[[nodiscard]] term_ptr make_condition(condition_op op, term_argument subject, term_argument other);
[[nodiscard]] term_ptr make_condition(condition_op op, term_argument subject,
                                      std::vector<operand> values);
[[nodiscard]] term_ptr make_raw_condition(raw_expression raw);
/// `op` is `all_of` or `any_of`. A null side is left out.
[[nodiscard]] term_ptr combine(condition_op op, const term_ptr& left, const term_ptr& right);
[[nodiscard]] term_ptr negate(const term_ptr& inner);

enum class change_op : std::uint8_t {
  set,
  set_if_absent,
  unset,
  increment,
  append,
  prepend,
  add,
  remove,
  keep,
  raw,
};

struct action {
  change_op op = change_op::raw;
  path_steps path = {};
  operand value = {};
  std::shared_ptr<const raw_expression> raw = {};
};

}  // namespace trestle::detail
