#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "trestle/change.hpp"
#include "trestle/detail/coerce.hpp"

namespace trestle::detail {

/// The updates that `Self`, a path to a `Value` below the member `Root`, offers. `IsElement` says
/// that it ends in a map's key or a list's position.
template <class Self, auto Root, class Value, bool IsElement>
class path_changes {
  using record = owner_of<Root>;

 public:
  template <class Argument = Value>
  change<record> set(Argument&& value) const {
    return make_change(change_op::set, make_field_operand<Value>(std::forward<Argument>(value)));
  }

  template <class Argument = present_t<Value>>
  change<record> set_if_absent(Argument&& value) const {
    return make_change(change_op::set_if_absent,
                       make_field_operand<present_t<Value>>(std::forward<Argument>(value)));
  }

  /// Empties an optional or a set, or takes an element out of its map or list.
  change<record> unset() const {
    static_assert(IsElement || is_optional<Value> || kind_of<Value>() == kind::set,
                  "trestle: only an optional, a set or an element can be unset");
    if constexpr (IsElement) {
      return make_change(change_op::unset, {});
    } else {
      return set(Value());
    }
  }

  /// Adds atomically; an absent number starts from its default, or zero. A result that the member
  /// could not hold throws `error`, and nothing is written.
  template <class Amount>
  change<record> increment(const Amount& amount) const {
    static_assert(is_number(stored_kind<Value>), "trestle: only a number can be incremented");
    if constexpr (!is_number(stored_kind<Value>)) {
      return {};
    } else if constexpr (std::is_integral_v<Amount> && accepts<underlying_t<Value>, Amount>()) {
      return make_change(change_op::increment, make_operand(decimal{amount}));
    } else {
      return make_change(change_op::increment, make_field_operand<present_t<Value>>(amount));
    }
  }

  // Each of these takes one element, or a container of the field's type.
  template <class Argument = underlying_t<Value>>
  change<record> append(Argument&& elements) const {
    return make_list_change(change_op::append, std::forward<Argument>(elements));
  }
  template <class Argument = underlying_t<Value>>
  change<record> prepend(Argument&& elements) const {
    return make_list_change(change_op::prepend, std::forward<Argument>(elements));
  }
  template <class Argument = underlying_t<Value>>
  change<record> add(Argument&& elements) const {
    return make_set_change(change_op::add, std::forward<Argument>(elements));
  }
  template <class Argument = underlying_t<Value>>
  change<record> remove(Argument&& elements) const {
    return make_set_change(change_op::remove, std::forward<Argument>(elements));
  }

 private:
  change<record> make_change(change_op op, operand value) const {
    if constexpr (entity<record>) {
      static_assert(!key_in<record>::parts::template has<Root>,
                    "trestle: a primary key field cannot be changed; erase and insert instead");
      static_assert(!is_managed<record, Root>,
                    "trestle: version, created_at and updated_at fields are set by the library");
    }
    return {{op, static_cast<const Self&>(*this).get_argument().path, std::move(value)}};
  }

  template <class Argument>
  change<record> make_list_change(change_op op, Argument&& elements) const {
    static_assert(stored_kind<Value> == kind::list,
                  "trestle: append and prepend need a list field");
    if constexpr (stored_kind<Value> == kind::list) {
      return make_change(op, make_container_operand(std::forward<Argument>(elements)));
    } else {
      return {};
    }
  }

  template <class Argument>
  change<record> make_set_change(change_op op, Argument&& elements) const {
    constexpr bool native = [] {
      if constexpr (stored_kind<Value> == kind::set) {
        using element = underlying_t<Value>::value_type;
        return has_native_set(stored_kind<element>) && !may_be_null<element>();
      }
      return false;
    }();
    static_assert(native, "trestle: add and remove need a set of strings, numbers or the like");
    if constexpr (native) {
      return make_change(op, make_container_operand(std::forward<Argument>(elements)));
    } else {
      return {};
    }
  }

  template <class Argument>
  static operand make_container_operand(Argument&& elements) {
    using container = underlying_t<Value>;
    using given = std::remove_cvref_t<Argument>;
    if constexpr (std::is_same_v<given, container> || std::is_same_v<given, present_t<Value>>) {
      return make_operand(std::forward<Argument>(elements));
    } else {
      container one;
      one.insert(one.end(), convert_field_value<typename container::value_type>(
                                std::forward<Argument>(elements)));
      return make_operand(std::move(one));
    }
  }
};

}  // namespace trestle::detail
