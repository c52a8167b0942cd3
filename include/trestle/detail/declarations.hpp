#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

// The pieces of a `describe` function, and compile-time questions about them.
namespace trestle {

/// The parameter by which argument-dependent lookup finds `describe`.
template <class T>
struct tag {};

namespace detail {

template <class Pointer>
struct member_traits;
template <class Owner, class Value>
struct member_traits<Value Owner::*> {
  using owner = Owner;
  using value = Value;
};
template <auto Member>
using owner_of = member_traits<decltype(Member)>::owner;
template <auto Member>
using value_of = member_traits<decltype(Member)>::value;

template <auto... Members>
struct members;

template <auto Left, auto Right>
inline constexpr bool same_member = std::is_same_v<members<Left>, members<Right>>;

template <auto... Members>
struct members {
  static constexpr std::size_t size = sizeof...(Members);
  template <auto Member>
  static constexpr bool has = (same_member<Member, Members> || ...);
  template <class Other>
  static constexpr bool within = (Other::template has<Members> && ...);

  template <auto... More>
  constexpr auto operator+(members<More...> /*more*/) const {
    return members<Members..., More...>{};
  }
};

enum class index_kind : std::uint8_t { primary, local, global };

struct index_id {
  index_kind kind = index_kind::primary;
  int number = 0;

  friend constexpr auto operator<=>(const index_id&, const index_id&) = default;
};

enum class role : std::uint8_t {
  field,
  not_stored,
  key,
  version,
  created_at,
  updated_at,
  expires,
  unique,
};

/// The run-time values of a declaration.
struct declaration {
  std::string_view name = {};
  std::string_view shard_label = {};
  bool defaulted = false;
};

template <role Role, auto... Members>
struct member_declaration : declaration {
  static constexpr detail::role role = Role;
  using uses = members<Members...>;
};

template <auto Member>
struct field_declaration : member_declaration<role::field, Member> {
  /// Lets items lack this field: they read as if they held the member's initial value.
  [[nodiscard]] constexpr field_declaration or_default() const {
    field_declaration copy = *this;
    copy.defaulted = true;
    return copy;
  }
};

/// The arguments of `primary` or an index slot. Each derived type overrides its own members.
struct key_part {
  using partition = members<>;
  using shard = members<>;
  using range = members<>;
  using tested = members<>;
  static constexpr std::uint32_t shards = 0;
  std::string_view label = {};
};

template <auto... Members>
struct partition_part : key_part {
  using partition = members<Members...>;
};

template <auto... Members>
struct range_part : key_part {
  using range = members<Members...>;
};

template <std::uint32_t Count, auto... Members>
struct shard_part : key_part {
  static_assert(Count >= 1 && Count <= 4096 && sizeof...(Members) > 0,
                "trestle: a shard needs a count from 1 to 4096 and at least one field");
  using shard = members<Members...>;
  static constexpr std::uint32_t shards = Count;

  /// Names the shards; see the layout for the default.
  constexpr shard_part operator()(std::string_view name) const { return {{name}}; }
};

template <class Test, auto... Members>
struct filter_part : key_part {
  using tested = members<Members...>;

  static bool passes(const void* const* values) {
    return call(values, std::make_index_sequence<sizeof...(Members)>{});
  }
  template <std::size_t... Indexes>
  static bool call(const void* const* values, std::index_sequence<Indexes...> /*indexes*/) {
    return Test{}(*static_cast<const value_of<Members>*>(values[Indexes])...);
  }
};

using record_test = bool (*)(const void* const* values);

template <index_id Index, class... Parts>
struct key_declaration : declaration {
  static constexpr detail::role role = detail::role::key;
  static constexpr index_id index = Index;
  static constexpr std::uint32_t shards = (Parts::shards + ... + 0);
  using partition = decltype((members<>{} + ... + typename Parts::partition{}));
  using shard = decltype((members<>{} + ... + typename Parts::shard{}));
  using range = decltype((members<>{} + ... + typename Parts::range{}));
  using tested = decltype((members<>{} + ... + typename Parts::tested{}));
  using parts = decltype(partition{} + shard{} + range{});
  using uses = decltype(parts{} + tested{});

  static_assert((int{Parts::tested::size > 0} + ... + 0) <= 1 &&
                    (int{Parts::shards > 0} + ... + 0) <= 1,
                "trestle: a key takes at most one shard and one only_if");

  constexpr explicit key_declaration(std::string_view prefix, Parts... given)
      : declaration{prefix} {
    ((shard_label = Parts::shards > 0 ? given.label : shard_label), ...);
  }

  static constexpr record_test test() {
    record_test found = nullptr;
    (
        [&] {
          if constexpr (Parts::tested::size > 0) found = &Parts::passes;
        }(),
        ...);
    return found;
  }
};

template <index_id Index, class... Declarations>
struct find_key {
  using type = void;
};
template <index_id Index, class First, class... Rest>
struct find_key<Index, First, Rest...> : find_key<Index, Rest...> {};
template <index_id Index, class... Parts, class... Rest>
struct find_key<Index, key_declaration<Index, Parts...>, Rest...> {
  using type = key_declaration<Index, Parts...>;
};

template <class Enum>
struct enumerator {
  Enum value;
  std::string_view name;
};

}  // namespace detail

/// What `describe` returns for a struct: its fields, keys and special members, in any order.
template <class... Declarations>
struct schema {
  constexpr explicit schema(Declarations... given) : declarations{given...} {}

  template <detail::role Role>
  static constexpr std::size_t count = (std::size_t{Declarations::role == Role} + ... + 0);

  /// The members that have this role, in order.
  template <detail::role Role>
  using with_role =
      decltype((detail::members<>{} + ... +
                std::conditional_t<Declarations::role == Role, typename Declarations::uses,
                                   detail::members<>>{}));

  /// The declaration of this index, or void.
  template <detail::index_id Index>
  using key = detail::find_key<Index, Declarations...>::type;

  /// Calls `visit(type_identity<Declaration>, declaration)` for each one with this role.
  template <detail::role Role, class Visitor>
  constexpr void for_each_with_role(Visitor visit) const {
    std::size_t index = 0;
    (
        [&] {
          if constexpr (Declarations::role == Role) {
            visit(std::type_identity<Declarations>{}, declarations[index]);
          }
          ++index;
        }(),
        ...);
  }

  std::array<detail::declaration, sizeof...(Declarations)> declarations;
};

namespace detail {

template <class T>
concept described = requires { describe(tag<T>{}); };

template <class T>
using schema_of = decltype(describe(tag<T>{}));

template <class T>
inline constexpr schema_of<T> description = describe(tag<T>{});

template <class T, role Role>
using members_with = schema_of<T>::template with_role<Role>;

template <class T, index_id Index = index_id{}>
using key_in = schema_of<T>::template key<Index>;

/// A described struct with a primary key.
template <class T>
concept entity = std::is_class_v<T> && described<T> && !std::is_void_v<key_in<T>>;

template <class T>
concept versioned = entity<T> && members_with<T, role::version>::size > 0;

/// Whether even a plain put may be refused.
template <class T>
concept can_be_refused = entity<T> && (versioned<T> || members_with<T, role::unique>::size > 0);

/// Whether the library sets this member.
template <class T, auto Member>
inline constexpr bool is_managed =
    decltype(members_with<T, role::version>{} + members_with<T, role::created_at>{} +
             members_with<T, role::updated_at>{})::template has<Member>;

}  // namespace detail
}  // namespace trestle
