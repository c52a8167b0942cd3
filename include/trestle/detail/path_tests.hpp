#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "trestle/detail/coerce.hpp"
#include "trestle/predicate.hpp"

namespace trestle::detail {

template <class T>
concept path_like = requires { typename std::remove_cvref_t<T>::tested_type; };

template <class Record>
struct size_of_path;

/// The conditions that `Self`, a path to a `Value` inside a `Record`, offers.
template <class Self, class Record, class Value>
class path_tests {
 public:
  using tested_type = Value;
  using tested_record = Record;
  using test = predicate<Record>;

  // The other side is a value, or another field of the same record and type.
  template <class Other>
  test operator==(const Other& other) const {
    return compare_equality(condition_op::equal, other);
  }
  template <class Other>
  test operator!=(const Other& other) const {
    return compare_equality(condition_op::not_equal, other);
  }
  template <class Other>
  test operator<(const Other& other) const {
    return compare_order(condition_op::less, other);
  }
  template <class Other>
  test operator<=(const Other& other) const {
    return compare_order(condition_op::less_equal, other);
  }
  template <class Other>
  test operator>(const Other& other) const {
    return compare_order(condition_op::greater, other);
  }
  template <class Other>
  test operator>=(const Other& other) const {
    return compare_order(condition_op::greater_equal, other);
  }

  /// Both ends are included.
  template <class Low, class High>
  [[nodiscard]] test between(const Low& low, const High& high) const {
    require_order();
    return test{make_condition(condition_op::between, get_subject(),
                               {make_present_operand(low), make_present_operand(high)})};
  }

  /// Equal to any of a range or braced list of values. False if there are none.
  template <class Values>
  [[nodiscard]] test in(const Values& values) const {
    std::vector<operand> operands;
    operands.reserve(std::size(values));
    for (const auto& value : values) operands.push_back(make_present_operand(value));
    return test{make_condition(condition_op::in, get_subject(), std::move(operands))};
  }
  template <class Other>
  [[nodiscard]] test in(std::initializer_list<Other> values) const {
    return in<std::initializer_list<Other>>(values);
  }

  template <class Prefix>
  [[nodiscard]] test begins_with(const Prefix& prefix) const {
    constexpr kind value_kind = stored_kind<Value>;
    static_assert(value_kind == kind::string || value_kind == kind::bytes,
                  "trestle: begins_with needs a string or bytes field");
    return make_predicate(
        condition_op::begins_with,
        make_field_operand<std::conditional_t<value_kind == kind::bytes, bytes, std::string>>(
            prefix));
  }

  /// A substring of a string, or an element of a set or list.
  template <class Part>
  [[nodiscard]] test contains(const Part& part) const {
    constexpr kind value_kind = stored_kind<Value>;
    static_assert(value_kind == kind::string || value_kind == kind::list || value_kind == kind::set,
                  "trestle: contains needs a string, set or list field");
    if constexpr (value_kind == kind::list || value_kind == kind::set) {
      return make_predicate(condition_op::contains,
                            make_field_operand<typename underlying_t<Value>::value_type>(part));
    } else if constexpr (value_kind == kind::string) {
      return make_predicate(condition_op::contains, make_field_operand<std::string>(part));
    } else {
      return {};
    }
  }

  /// Whether anything is stored here. An empty optional or set is not.
  [[nodiscard]] test exists() const {
    return test{make_condition(condition_op::exists, get_subject())};
  }
  [[nodiscard]] test absent() const {
    return test{make_condition(condition_op::absent, get_subject())};
  }
  /// Tests the stored type: "S", "N", "B", "BOOL", "NULL", "L", "M", "SS", "NS" or "BS".
  [[nodiscard]] test has_type(std::string_view type) const {
    return make_predicate(condition_op::has_type, make_operand(std::string{type}));
  }

  /// The length of a string or bytes, or the number of elements, to compare like a field.
  [[nodiscard]] size_of_path<Record> size() const {
    constexpr kind value_kind = stored_kind<Value>;
    static_assert(value_kind == kind::string || value_kind == kind::bytes ||
                      (!is_scalar(value_kind) && value_kind != kind::record),
                  "trestle: size needs a string, bytes or container field");
    return {{}, {.path = get_subject().path, .size = true}};
  }

 private:
  [[nodiscard]] term_argument get_subject() const {
    return static_cast<const Self&>(*this).get_argument();
  }

  [[nodiscard]] test make_predicate(condition_op op, operand value) const {
    return test{make_condition(op, get_subject(), term_argument{.value = std::move(value)})};
  }

  template <class Other>
  static operand make_present_operand(const Other& other) {
    return make_field_operand<present_t<Value>>(other);
  }

  static void require_order() {
    constexpr kind value_kind = stored_kind<Value>;
    static_assert(is_scalar(value_kind) && value_kind != kind::boolean && has_value_order<Value>(),
                  "trestle: only strings, numbers, times, UUIDs and bytes have an order");
  }

  template <class Other>
  [[nodiscard]] test compare_paths(condition_op op, const Other& other) const {
    constexpr kind left = stored_kind<Value>;
    constexpr kind right = stored_kind<typename Other::tested_type>;
    static_assert(std::is_base_of_v<typename Other::tested_record, Record> &&
                      (left == right || (is_number(left) && is_number(right))),
                  "trestle: only fields of one record and of one type can be compared");
    return test{make_condition(op, get_subject(), other.get_argument())};
  }

  template <class Other>
  [[nodiscard]] test compare_equality(condition_op op, const Other& other) const {
    if constexpr (path_like<Other>) {
      return compare_paths(op, other);
    } else {
      return make_predicate(op, make_field_operand<Value>(other));
    }
  }

  template <class Other>
  [[nodiscard]] test compare_order(condition_op op, const Other& other) const {
    require_order();
    if constexpr (path_like<Other>) {
      return compare_paths(op, other);
    } else {
      return make_predicate(op, make_present_operand(other));
    }
  }
};

template <class Record>
struct size_of_path : path_tests<size_of_path<Record>, Record, std::int64_t> {
  [[nodiscard]] term_argument get_argument() const { return measured; }

  term_argument measured;
};

}  // namespace trestle::detail
