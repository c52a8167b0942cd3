#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "records/entity.hpp"
#include "records/expression/placeholders.hpp"

namespace trestle::records {

struct item_step {
  /// A field's stored name or a map's key; empty for a position in a list.
  std::string name = {};
  std::size_t position = 0;
  /// For a field: its declaration, and the struct that has it.
  const codec::field_info* field = nullptr;
  const codec::type_info* owner = nullptr;

  /// The attribute value that a reader sees when nothing is stored here, unless that is null.
  [[nodiscard]] std::optional<std::string> get_value_when_absent(
      codec::format_dialect dialect) const;
};

using item_steps = std::span<const item_step>;

/// A typed path, in stored names.
struct item_path {
  /// Throws `error` for a member that is not stored, or a path that the layout cannot follow.
  item_path(const entity& type, const detail::path_steps& typed);
  /// A whole field.
  item_path(const entity& type, std::size_t field);

  [[nodiscard]] bool is_whole_field() const { return steps.size() == 1; }
  /// For messages: home.city, stops[0].
  [[nodiscard]] std::string to_string() const;

  std::vector<item_step> steps;
  /// The index of the first step among the record's fields.
  std::size_t root = 0;
  /// The declared type of what the path ends in.
  const codec::type_info* type = nullptr;
};

/// The index of a member among a struct's fields. Throws `error` if it is not one.
[[nodiscard]] std::size_t find_field_index(const codec::type_info& record,
                                           detail::member_id member);

[[nodiscard]] std::string format_path(item_steps steps, placeholders& names);

/// The attribute value that the steps lead to in an item.
[[nodiscard]] std::optional<json::value> find_attribute(json::value item, item_steps steps);

}  // namespace trestle::records
