#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include "trestle/detail/path_changes.hpp"
#include "trestle/detail/path_tests.hpp"

namespace trestle {
namespace detail {

template <auto Root, class Value, bool IsElement>
struct nested_path;
template <auto Root, auto... Below>
struct field_path;

template <auto Member>
path_step make_member_step() {
  using owner = owner_of<Member>;
  // An undescribed owner is a base class, whose members are looked up when the path is used.
  if constexpr (described<owner>) {
    static_assert(members_with<owner, role::field>::template has<Member>,
                  "trestle: this member is not declared as a field in describe()");
  }
  return {.member = &member_token<Member>};
}

template <class Outer, auto Member>
inline constexpr bool leads_to = std::is_base_of_v<owner_of<Member>, underlying_t<Outer>>;

/// The type at the end of a chain of members.
template <auto First, auto... Rest>
struct chain_end {
  using type = value_of<First>;
};
template <auto First, auto Second, auto... Rest>
struct chain_end<First, Second, Rest...> : chain_end<Second, Rest...> {
  static_assert(leads_to<value_of<First>, Second>,
                "trestle: each member of a path must belong to the one before it");
};

/// A path: its conditions, its updates, and the paths below it.
template <class Self, auto Root, class Value, bool IsElement>
struct path : path_tests<Self, owner_of<Root>, Value>, path_changes<Self, Root, Value, IsElement> {
  /// A member of a nested struct.
  template <auto First, auto... Rest>
  auto operator[](field_path<First, Rest...> inner) const {
    static_assert(leads_to<Value, First>,
                  "trestle: each member of a path must belong to the one before it");
    return extend_path<typename chain_end<First, Rest...>::type, false>(inner.get_argument().path);
  }

  /// A list's position or a map's key.
  template <class Key>
  auto operator[](const Key& key) const {
    using container = underlying_t<Value>;
    if constexpr (stored_kind<Value> == kind::map) {
      return extend_path<typename container::mapped_type, true>(
          {{.key = make_field_operand<typename container::key_type>(key)}});
    } else {
      static_assert(stored_kind<Value> == kind::list, "trestle: [] needs a list or map field");
      return extend_path<typename container::value_type, true>(
          {{.position = convert_field_value<std::size_t>(key)}});
    }
  }

 private:
  template <class Inner, bool InnerIsElement>
  [[nodiscard]] nested_path<Root, Inner, InnerIsElement> extend_path(const path_steps& more) const {
    nested_path<Root, Inner, InnerIsElement> longer;
    longer.steps = static_cast<const Self&>(*this).get_argument().path;
    longer.steps.insert(longer.steps.end(), more.begin(), more.end());
    return longer;
  }
};

template <auto Root, class Value, bool IsElement>
struct nested_path : path<nested_path<Root, Value, IsElement>, Root, Value, IsElement> {
  [[nodiscard]] term_argument get_argument() const { return {.path = steps}; }

  path_steps steps;
};

template <auto Root, auto... Below>
struct field_path
    : path<field_path<Root, Below...>, Root, typename chain_end<Root, Below...>::type, false> {
  /// In `describe`: stores the member under this name.
  constexpr field_declaration<Root> operator()(std::string_view stored_name) const
    requires(sizeof...(Below) == 0)
  {
    return {{{stored_name}}};
  }

  [[nodiscard]] term_argument get_argument() const {
    return {.path = {make_member_step<Root>(), make_member_step<Below>()...}};
  }
};

}  // namespace detail

/// A member, or a path through nested structs: `field<&account::home, &address::city>`.
/// docs/records.md lists its conditions and updates.
template <auto Root, auto... Below>
inline constexpr detail::field_path<Root, Below...> field{};

/// In an upsert: an existing record keeps its value of this field.
template <auto Member>
change<detail::owner_of<Member>> keep(detail::field_path<Member> kept) {
  return {{detail::change_op::keep, kept.get_argument().path}};
}

}  // namespace trestle
