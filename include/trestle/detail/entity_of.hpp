#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <string_view>

#include "trestle/detail/coerce.hpp"
#include "trestle/detail/entity_info.hpp"
#include "trestle/detail/type_of.hpp"

// Checks an entity's keys and special fields, and builds its `entity_info`.
namespace trestle::detail {

template <auto Member, auto... Fields>
constexpr std::size_t find_member_index(members<Fields...> /*fields*/) {
  std::size_t index = 0;
  (void)((same_member<Member, Fields> || (++index, false)) || ...);
  return index;
}

template <class T, auto Member>
inline constexpr std::size_t field_index =
    find_member_index<Member>(members_with<T, role::field>{});

template <class T, class Members>
inline constexpr auto field_indexes = []<auto... Each>(members<Each...>) {
  return std::array<std::size_t, sizeof...(Each)>{field_index<T, Each>...};
}(Members{});

template <class Value>
constexpr bool can_be_key() {
  if constexpr (stored_kind<Value> == kind::record) {
    return []<auto... Fields>(members<Fields...>) {
      return sizeof...(Fields) > 0 && (can_be_key<value_of<Fields>>() && ...);
    }(members_with<underlying_t<Value>, role::field>{});
  } else {
    // An unsupported type has its own message.
    return is_scalar(stored_kind<Value>) || stored_kind<Value> == kind::unsupported;
  }
}

template <class T, auto... Parts>
constexpr void check_key_fields(members<Parts...> /*parts*/) {
  static_assert(members<Parts...>::template within<members_with<T, role::field>>,
                "trestle: a key uses a member that is not declared as a field");
  static_assert((can_be_key<value_of<Parts>>() && ...),
                "trestle: a container cannot be part of a key");
}

template <class T, class Key, auto... Parts>
constexpr void check_primary_key(members<Parts...> /*parts*/) {
  static_assert(!(may_be_null<value_of<Parts>>() || ...) && Key::tested::size == 0,
                "trestle: a primary key cannot be optional or conditional");
  static_assert(!(is_managed<T, Parts> || ...),
                "trestle: a primary key cannot use a field that the library sets");
  static_assert(
      Key::shard::template within<decltype(typename Key::partition{} + typename Key::range{})>,
      "trestle: a primary key's shard fields must also be partition or range fields");
}

template <class T, class Key>
constexpr key_info make_key(const declaration& declared) {
  check_key_fields<T>(typename Key::parts{});
  static_assert(Key::tested::template within<members_with<T, role::field>>,
                "trestle: only_if uses a member that is not declared as a field");
  constexpr bool has_partition = Key::partition::size > 0 || Key::shards > 0;
  if constexpr (Key::index.kind == index_kind::local) {
    static_assert(!has_partition, "trestle: a local index takes the primary key's partition");
  } else {
    static_assert(has_partition, "trestle: this key needs a partition or a shard");
  }
  if constexpr (Key::index.kind == index_kind::primary) {
    check_primary_key<T, Key>(typename Key::parts{});
  }
  return {.index = Key::index,
          .prefix = declared.name,
          .shard_label = declared.shard_label,
          .shards = Key::shards,
          .partition = field_indexes<T, typename Key::partition>,
          .shard = field_indexes<T, typename Key::shard>,
          .range = field_indexes<T, typename Key::range>,
          .tested = field_indexes<T, typename Key::tested>,
          .test = Key::test()};
}

template <class T>
inline constexpr auto keys_of = [] {
  std::array<key_info, schema_of<T>::template count<role::key>> all;
  std::size_t index = 0;
  description<T>.template for_each_with_role<role::key>(
      [&](auto type, const declaration& declared) {
        all[index++] = make_key<T, typename decltype(type)::type>(declared);
      });
  return all;
}();

template <class T>
inline constexpr auto unique_fields_of = [] {
  std::array<field_list, schema_of<T>::template count<role::unique>> all;
  std::size_t index = 0;
  description<T>.template for_each_with_role<role::unique>(
      [&](auto type, const declaration& /*declared*/) {
        using fields = decltype(type)::type::uses;
        check_key_fields<T>(fields{});
        all[index++] = field_indexes<T, fields>;
      });
  return all;
}();

template <class T>
inline constexpr bool is_time = false;
template <class Duration>
inline constexpr bool is_time<std::chrono::sys_time<Duration>> = true;

template <class T, auto... Member>
constexpr field_list make_role_field(members<Member...> /*field*/) {
  static_assert(
      sizeof...(Member) <= 1 && members<Member...>::template within<members_with<T, role::field>>,
      "trestle: version, expires, created_at and updated_at each name one declared field");
  return field_indexes<T, members<Member...>>;
}

template <class T, auto... Member>
constexpr field_list make_version_field(members<Member...> field) {
  static_assert((std::is_same_v<value_of<Member>, std::int64_t> && ...),
                "trestle: a version field must be a std::int64_t");
  return make_role_field<T>(field);
}

template <class T, auto... Member>
constexpr field_list make_expiry_field(members<Member...> field) {
  static_assert(
      ((stored_kind<value_of<Member>> == kind::time || is_integer(stored_kind<value_of<Member>>)) &&
       ...),
      "trestle: an expires field must be a time, or an integer of epoch seconds");
  return make_role_field<T>(field);
}

template <class Value>
operand make_timestamp(timestamp now) {
  if constexpr (is_time<present_t<Value>>) {
    return make_operand<Value>(std::chrono::floor<typename present_t<Value>::duration>(now));
  } else {
    return {};
  }
}

template <class T, auto... Member>
constexpr timestamp_field_info make_timestamp_field(members<Member...> field) {
  static_assert((is_time<present_t<value_of<Member>>> && ...),
                "trestle: created_at and updated_at fields must be times");
  timestamp_field_info info{make_role_field<T>(field)};
  ((info.make = &make_timestamp<value_of<Member>>), ...);
  return info;
}

template <class T>
constexpr bool uses_key_attribute() {
  bool found = false;
  for (const field_info& field : fields_of<T>) found = found || is_key_attribute(field.name);
  return found;
}

/// The index of the field that is stored as DynamoDB's TTL attribute, or the number of fields.
template <class T>
inline constexpr std::array<std::size_t, 1> ttl_field_index = [] {
  std::size_t index = 0;
  while (index < fields_of<T>.size() && fields_of<T>[index].name != ttl_attribute) ++index;
  return std::array{index};
}();

/// A field under that name expires its record whether or not it is declared to.
template <class T, auto... Fields>
constexpr field_list find_expiry(members<Fields...> /*fields*/) {
  constexpr field_list declared = make_expiry_field<T>(members_with<T, role::expires>{});
  constexpr std::size_t named = ttl_field_index<T>.front();
  if constexpr (named < sizeof...(Fields)) {
    static_assert(std::array{is_integer(stored_kind<value_of<Fields>>)...}[named] &&
                      (declared.empty() || declared.front() == named),
                  "trestle: the name ttlInEpochSec is reserved for an integer expires field");
    return ttl_field_index<T>;
  } else {
    return declared;
  }
}

/// Whether two keys would share an index and a prefix, or one type declares an index twice.
constexpr bool keys_conflict(std::span<const key_info> left, std::span<const key_info> right,
                             bool same_type) {
  for (std::size_t one = 0; one < left.size(); ++one) {
    if (same_type && left[one].prefix.empty()) return true;
    for (std::size_t other = same_type ? one + 1 : 0; other < right.size(); ++other) {
      if (left[one].index == right[other].index &&
          (same_type || left[one].prefix == right[other].prefix)) {
        return true;
      }
    }
  }
  return false;
}

template <class T>
constexpr bool expiry_has_default() {
  const field_list expires = find_expiry<T>(members_with<T, role::field>{});
  return !expires.empty() && fields_of<T>[expires.front()].defaulted;
}

template <class T>
constexpr entity_info make_entity() {
  static_assert(
      !expiry_has_default<T>(),
      "trestle: an expires field cannot have a default or another role; make it optional");
  static_assert(!uses_key_attribute<T>(),
                "trestle: the names pk, sk, gsipkN, gsiskN and lsiskN are reserved for keys");
  static_assert(!keys_conflict(keys_of<T>, keys_of<T>, true),
                "trestle: declare each key once, with a prefix that is not empty");
  return {.type = &type_of<T>,
          .keys = keys_of<T>,
          .unique = unique_fields_of<T>,
          .version = make_version_field<T>(members_with<T, role::version>{}),
          .expires = find_expiry<T>(members_with<T, role::field>{}),
          .created_at = make_timestamp_field<T>(members_with<T, role::created_at>{}),
          .updated_at = make_timestamp_field<T>(members_with<T, role::updated_at>{})};
}

template <class T>
inline constexpr entity_info entity_of = make_entity<T>();

/// The checked entities of one table.
template <class... Entities>
std::span<const entity_info* const> entities_of() {
  static_assert(sizeof...(Entities) > 0 && (entity<Entities> && ...),
                "trestle: each type in a table needs a describe() with a primary key");
  if constexpr (sizeof...(Entities) > 0 && (entity<Entities> && ...)) {
    static constexpr std::array all{&entity_of<Entities>...};
    constexpr bool has_conflict = [] {
      for (std::size_t one = 0; one < all.size(); ++one) {
        for (std::size_t other = 0; other < one; ++other) {
          if (keys_conflict(all[one]->keys, all[other]->keys, false)) return true;
        }
      }
      return false;
    }();
    static_assert(!has_conflict,
                  "trestle: two types in this table have the same prefix on one index");
    return all;
  } else {
    return {};
  }
}

}  // namespace trestle::detail
