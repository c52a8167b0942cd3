#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

#include "trestle/detail/table_core.hpp"
#include "trestle/key.hpp"

namespace trestle::detail {

template <class T>
inline constexpr bool is_key = false;
template <class T>
inline constexpr bool is_key<key<T>> = true;

/// Calls `visit` with a value, or with what a variant holds.
template <class Visitor, class T>
void visit_input(Visitor&& visit, const T& input) {
  visit(input);
}
template <class Visitor, class... Alternatives>
void visit_input(Visitor&& visit, const std::variant<Alternatives...>& input) {
  std::visit(visit, input);
}

/// The record type that a batch read returns for a key, or for a variant of keys.
template <class Key>
struct batch_result_for;
template <class T>
struct batch_result_for<key<T>> {
  using type = T;
};
template <class... Records>
struct batch_result_for<std::variant<key<Records>...>> {
  using type = std::variant<Records...>;
};

/// Erases the types of one table's records and keys.
template <class... Entities>
struct erasure {
  template <class T>
  static constexpr std::size_t get_entity_index() {
    static_assert((std::is_same_v<T, Entities> || ...),
                  "trestle: this type is not one of the table's entities");
    std::size_t index = 0;
    (void)((std::is_same_v<T, Entities> || (++index, false)) || ...);
    return index;
  }

  template <class T>
  static target make_target(const T& record) {
    return {get_entity_index<T>(), &record};
  }
  template <class T>
  static target make_target(const key<T>& id) {
    return {get_entity_index<T>(), &id, &key<T>::get_key_fields, id.version()};
  }

  /// Makes `row` hold a record of the entity at this index, and returns that.
  template <class T>
  static void* emplace(std::optional<T>& row, std::size_t /*entity*/) {
    return &row.emplace();
  }
  template <class... Records>
  static void* emplace(std::optional<std::variant<Records...>>& row, std::size_t entity) {
    void* record = nullptr;
    (void)((entity == get_entity_index<Records>() &&
            (record = &std::get<Records>(row.emplace(std::in_place_type<Records>)))) ||
           ...);
    return record;
  }
};

}  // namespace trestle::detail
