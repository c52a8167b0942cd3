#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include "trestle/detail/terms.hpp"

namespace trestle {

/// A test of a stored `Record`, for conditional writes and filters. Made from `field`, and combined
/// with `&&`, `||` and `!`. Immutable and cheap to copy.
///
/// A default-constructed one tests nothing, and is left out of any combination, so it can start a
/// chain that is built at run time.
template <class Record>
class predicate {
 public:
  predicate() = default;
  explicit predicate(detail::term_ptr term) : term_{std::move(term)} {}
  /// A test of inherited members.
  template <class Base>
    requires std::derived_from<Record, Base>
  predicate(const predicate<Base>& inherited) : term_{inherited.term()} {}

  [[nodiscard]] const detail::term_ptr& term() const { return term_; }

  predicate operator!() const { return predicate{detail::negate(term_)}; }

 private:
  detail::term_ptr term_;
};

namespace detail {

template <class Left, class Right>
auto combine_predicates(condition_op op, const predicate<Left>& left,
                        const predicate<Right>& right) {
  static_assert(std::is_base_of_v<Left, Right> || std::is_base_of_v<Right, Left>,
                "trestle: these conditions test different record types");
  using record = std::conditional_t<std::is_base_of_v<Left, Right>, Right, Left>;
  return predicate<record>{combine(op, left.term(), right.term())};
}

template <class Record, class Tested>
const term_ptr& get_term_for(const predicate<Tested>& test) {
  static_assert(std::is_base_of_v<Tested, Record>,
                "trestle: this condition tests another record type");
  return test.term();
}

}  // namespace detail

template <class Left, class Right>
[[nodiscard]] auto operator&&(const predicate<Left>& left, const predicate<Right>& right) {
  return detail::combine_predicates(detail::condition_op::all_of, left, right);
}

template <class Left, class Right>
[[nodiscard]] auto operator||(const predicate<Left>& left, const predicate<Right>& right) {
  return detail::combine_predicates(detail::condition_op::any_of, left, right);
}

}  // namespace trestle
