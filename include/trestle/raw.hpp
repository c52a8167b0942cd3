#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "trestle/change.hpp"
#include "trestle/detail/type_of.hpp"
#include "trestle/predicate.hpp"

// DynamoDB's own expression language, for whatever the typed forms lack. Users' text belongs in
// `names` and `values`, never in the expression. Placeholders are private to each call.
namespace trestle {

/// The value of a placeholder: anything storable.
struct raw_value {
  template <storable T>
  raw_value(T value) : operand{detail::make_operand(std::move(value))} {}
  raw_value(const char* text) : raw_value{std::string{text}} {}
  raw_value(std::string_view text) : raw_value{std::string{text}} {}

  detail::operand operand;
};

using raw_names = std::vector<std::pair<std::string, std::string>>;
using raw_values = std::vector<std::pair<std::string, raw_value>>;

namespace detail {
[[nodiscard]] raw_expression make_raw(std::string text, raw_names names, const raw_values& values);
}

/// `raw_condition<order>("#s IN (:a, :b)", {{"#s", "state"}}, {{":a", "open"}, {":b", "paid"}})`
template <class Record>
[[nodiscard]] predicate<Record> raw_condition(std::string expression, raw_names names = {},
                                              const raw_values& values = {}) {
  return predicate<Record>{detail::make_raw_condition(
      detail::make_raw(std::move(expression), std::move(names), values))};
}

/// `raw_change<order>("SET total = net + tax")`. Index keys follow, as with any change.
template <class Record>
change<Record> raw_change(std::string expression, raw_names names = {},
                          const raw_values& values = {}) {
  return {{.raw = std::make_shared<const detail::raw_expression>(
               detail::make_raw(std::move(expression), std::move(names), values))}};
}

}  // namespace trestle
