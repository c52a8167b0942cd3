#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "trestle/detail/kind_of.hpp"

// Checks a type and builds its `type_info`.
namespace trestle::detail {

template <class T>
const type_info& type_of();

template <class T>
constexpr void require_storable() {
  static_assert(storable<T>,
                "trestle: this type cannot be stored; it needs a default constructor, and a "
                "describe() or a converter");
}

/// Its address is the `member_id`. Not const, so that no linker merges two of them.
template <auto Member>
inline char member_token = 0;

template <class Entry, std::size_t Size>
constexpr bool names_are_distinct(const std::array<Entry, Size>& entries) {
  for (std::size_t index = 0; index < Size; ++index) {
    if (entries[index].name.empty()) return false;
    for (std::size_t before = 0; before < index; ++before) {
      if (entries[before].name == entries[index].name) return false;
    }
  }
  return true;
}

template <class T>
inline constexpr auto enumerators_of = [] {
  std::array<enumerator_info, description<T>.size()> all;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const auto& [value, name] = description<T>[index];
    all[index] = {static_cast<std::make_unsigned_t<T>>(value), name};
  }
  return all;
}();

template <class T, auto Member>
void* get_member_address(void* record) {
  return std::addressof(static_cast<T*>(record)->*Member);
}

template <class T, auto Member>
constexpr field_info make_field(members<Member> /*field*/, const declaration& declared) {
  require_storable<value_of<Member>>();
  // Items from before a managed field was declared lack it.
  return {declared.name, &member_token<Member>, &type_of<value_of<Member>>,
          &get_member_address<T, Member>, declared.defaulted || is_managed<T, Member>};
}

template <class T>
inline constexpr auto fields_of = [] {
  std::array<field_info, schema_of<T>::template count<role::field>> all;
  std::size_t index = 0;
  description<T>.template for_each_with_role<role::field>(
      [&](auto type, const declaration& declared) {
        all[index++] = make_field<T>(typename decltype(type)::type::uses{}, declared);
      });
  return all;
}();

constexpr field_lookup_table make_lookup_table(std::span<const field_info> fields) {
  field_lookup_table lookup_table;
  lookup_table.fill(static_cast<std::uint16_t>(fields.size()));
  for (std::size_t index = fields.size(); index-- > 0;) {
    lookup_table[hash_field_name(fields[index].name)] = static_cast<std::uint16_t>(index);
  }
  return lookup_table;
}

template <class T>
inline constexpr field_lookup_table lookup_table_of = make_lookup_table(fields_of<T>);

/// Initialises any member of `T`. It does not convert to a base, whose members are counted instead.
template <class T>
struct any_member {
  template <class Member>
    requires(!std::is_base_of_v<Member, T>)
  operator Member() const;
};

/// An array member takes one for each element.
template <class Member>
inline constexpr std::size_t initialisers_of = 1;
template <class Element, std::size_t Size>
inline constexpr std::size_t initialisers_of<Element[Size]> = Size * initialisers_of<Element>;

/// Whether an aggregate takes more initialisers than these members account for.
template <class T, auto... Members>
constexpr bool has_other_members(members<Members...> /*declared*/) {
  constexpr std::size_t declared = (initialisers_of<value_of<Members>> + ... + 0);
  if constexpr (std::is_aggregate_v<T> && declared <= max_fields) {
    return []<std::size_t... Indexes>(std::index_sequence<Indexes...>) {
      return requires { T{(void(Indexes), any_member<T>{})...}; };
    }(std::make_index_sequence<declared + 1>{});
  } else {
    return false;
  }
}

constexpr bool members_are_distinct(members<> /*all*/) { return true; }

template <auto First, auto... Rest>
constexpr bool members_are_distinct(members<First, Rest...> /*all*/) {
  return !(same_member<First, Rest> || ...) && members_are_distinct(members<Rest...>{});
}

template <class T>
constexpr type_info make_record_info() {
  using declared = decltype(members_with<T, role::field>{} + members_with<T, role::not_stored>{});
  static_assert(members_are_distinct(declared{}), "trestle: a member is declared twice");
  static_assert(
      !has_other_members<T>(declared{}),
      "trestle: a member is missing from describe(); declare it as a field or not_stored");
  static_assert(names_are_distinct(fields_of<T>),
                "trestle: each field needs a stored name of its own");
  static_assert(fields_of<T>.size() <= max_fields, "trestle: a struct may have 256 fields");
  type_info info{.kind = kind::record, .fields = fields_of<T>, .lookup_table = &lookup_table_of<T>};
  for (const field_info& field : fields_of<T>) info.has_defaults |= field.defaulted;
  info.reset = [](void* self) { *static_cast<T*>(self) = T(); };
  info.create = []() -> std::shared_ptr<void> { return std::make_shared<T>(); };
  return info;
}

using element_visitor = function_ref<void(const void*, const void*)>;
using element_filler = function_ref<void(void*, void*)>;

template <class T>
constexpr type_info make_converted_info() {
  return {.kind = kind::converted,
          .element = &type_of<stored_as<T>>,
          .for_each_element =
              [](const void* self, element_visitor visit) {
                const auto& stored = converter<T>::store(*static_cast<const T*>(self));
                visit(nullptr, std::addressof(stored));
              },
          .add_element =
              [](void* self, element_filler fill) {
                auto stored = stored_as<T>();
                fill(nullptr, std::addressof(stored));
                *static_cast<T*>(self) = converter<T>::load(std::move(stored));
              }};
}

template <class T>
constexpr type_info make_optional_info() {
  return {.kind = kind::optional,
          .element = &type_of<typename T::value_type>,
          .for_each_element =
              [](const void* self, element_visitor visit) {
                const T& value = *static_cast<const T*>(self);
                visit(nullptr, value ? std::addressof(*value) : nullptr);
              },
          .add_element =
              [](void* self, element_filler fill) {
                fill(nullptr, std::addressof(static_cast<T*>(self)->emplace()));
              },
          .reset = [](void* self) { static_cast<T*>(self)->reset(); }};
}

template <class T>
constexpr type_info make_collection_info() {
  using element = T::value_type;
  return {.kind = kind_of<T>(),
          .element = &type_of<element>,
          .for_each_element =
              [](const void* self, element_visitor visit) {
                for (const element& each : *static_cast<const T*>(self)) {
                  visit(nullptr, std::addressof(each));
                }
              },
          .add_element =
              [](void* self, element_filler fill) {
                auto next = element();
                fill(nullptr, std::addressof(next));
                T& all = *static_cast<T*>(self);
                if constexpr (kind_of<T>() == kind::set) {
                  all.insert(all.end(), std::move(next));
                } else {
                  all.push_back(std::move(next));
                }
              },
          .reset = [](void* self) { static_cast<T*>(self)->clear(); },
          .reserve =
              []([[maybe_unused]] void* self, [[maybe_unused]] std::size_t size) {
                if constexpr (requires(T all) { all.reserve(size); }) {
                  static_cast<T*>(self)->reserve(size);
                }
              }};
}

template <class T>
constexpr type_info make_map_info() {
  return {.kind = kind::map,
          .element = &type_of<typename T::mapped_type>,
          .key = &type_of<typename T::key_type>,
          .for_each_element =
              [](const void* self, element_visitor visit) {
                for (const auto& [key, element] : *static_cast<const T*>(self)) {
                  visit(std::addressof(key), std::addressof(element));
                }
              },
          .add_element =
              [](void* self, element_filler fill) {
                auto key = typename T::key_type();
                auto element = typename T::mapped_type();
                fill(std::addressof(key), std::addressof(element));
                T& all = *static_cast<T*>(self);
                all.emplace_hint(all.end(), std::move(key), std::move(element));
              },
          .reset = [](void* self) { static_cast<T*>(self)->clear(); }};
}

template <class T>
constexpr type_info make_type_info() {
  constexpr kind value_kind = kind_of<T>();
  require_storable<T>();
  if constexpr (value_kind == kind::record) {
    return make_record_info<T>();
  } else if constexpr (value_kind == kind::converted) {
    return make_converted_info<T>();
  } else if constexpr (value_kind == kind::optional) {
    return make_optional_info<T>();
  } else if constexpr (value_kind == kind::list || value_kind == kind::set) {
    return make_collection_info<T>();
  } else if constexpr (value_kind == kind::map) {
    return make_map_info<T>();
  } else if constexpr (value_kind == kind::enumeration) {
    static_assert(names_are_distinct(enumerators_of<T>),
                  "trestle: each enumerator needs a stored name of its own");
    return {.kind = value_kind, .width = sizeof(T), .enumerators = enumerators_of<T>};
  } else {
    return {.kind = value_kind, .width = sizeof(T)};
  }
}

template <class T>
const type_info& type_of() {
  static constexpr type_info info = make_type_info<T>();
  return info;
}

template <class T>
operand make_operand(T value) {
  return {&type_of<T>(), std::make_shared<const T>(std::move(value))};
}

}  // namespace trestle::detail
