#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/expressions/path.hpp"

namespace trestle::expressions {

enum class grammar : std::uint8_t { condition, update, projection };

enum class symbol : std::uint8_t {
  // Operands.
  path,
  value,
  size,
  if_not_exists,
  list_append,
  plus,
  minus,
  // Conditions.
  equal,
  not_equal,
  less,
  less_or_equal,
  greater,
  greater_or_equal,
  between,
  in,
  attribute_exists,
  attribute_not_exists,
  attribute_type,
  begins_with,
  contains,
  all,
  any,
  negation,
  // An update's actions: a path, then any operand.
  set,
  remove,
  add,
  subtract_set,
  // The actions of an update, or the paths of a projection.
  sequence,
};

/// As it is written in an expression.
[[nodiscard]] std::string_view get_spelling(symbol type);

struct node {
  symbol type = symbol::sequence;
  bool is_parenthesised = false;
  /// Of a path or value: its index in `syntax::paths` or `syntax::values`.
  std::size_t index = 0;
  std::vector<node> operands = {};
};

/// An expression whose placeholders are unresolved. Its views refer to `text`.
struct syntax {
  std::string text;
  node root;
  std::vector<path> paths;
  std::vector<std::string_view> values;
};

/// Parses `text`, or finds it in a cache. `parameter` names it in refusals.
/// Safe to call from any thread.
[[nodiscard]] std::shared_ptr<const syntax> parse(grammar syntax_kind, std::string_view parameter,
                                                  std::string_view text);

}  // namespace trestle::expressions
