#pragma once

#include <string>
#include <string_view>

#include "codec/scalars.hpp"
#include "codec/typed_value.hpp"

namespace trestle::codec {

struct child {
  /// A field's name or a map's key; empty in a list or set.
  std::string_view name;
  typed_value value;
};

/// Visits the fields or elements of a struct or container, adding each to the error path.
template <class Visitor>
void for_each_child(typed_value parent, format_dialect dialect, Visitor&& visit) {
  constexpr errc code = errc::invalid_argument;
  if (parent.type.kind == kind::record) {
    for (const field_info& field : parent.type.fields) {
      annotate_errors(
          code, [&] { return field.name; },
          [&] { visit(child{field.name, get_field_value(field, parent.data)}); });
    }
    return;
  }
  const type_info& element_type = parent.type.element();
  std::size_t index = 0;
  parent.type.for_each_element(parent.data, [&](const void* key, const void* element) {
    const std::string name =
        key != nullptr ? format_map_key({parent.type.key(), key}, dialect) : std::string{};
    annotate_errors(
        code, [&] { return key != nullptr ? format_key_step(name) : format_index_step(index); },
        [&] { visit(child{name, {element_type, element}}); });
    ++index;
  });
}

/// `container` may be inside a converter.
[[nodiscard]] inline bool is_empty_container(typed_value container) {
  bool empty = true;
  visit_stored_value(container, [&](typed_value stored) {
    stored.type.for_each_element(
        stored.data, [&](const void* /*key*/, const void* /*element*/) { empty = false; });
  });
  return empty;
}

}  // namespace trestle::codec
