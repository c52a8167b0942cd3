#pragma once

#include <compare>
#include <cstddef>
#include <string>
#include <string_view>

#include "codec/typed_value.hpp"
#include "json/document.hpp"
#include "json/writer.hpp"
#include "trestle/detail/entity_info.hpp"
#include "trestle/layout.hpp"

namespace trestle::records {

using detail::index_id;
using detail::index_kind;

/// The stored values of a primary key.
struct item_key {
  std::string partition;
  std::string sort;

  /// The two values, separated by a newline, which no encoded key contains.
  [[nodiscard]] std::string to_string() const { return partition + '\n' + sort; }
  [[nodiscard]] static item_key from_string(std::string_view text) {
    const std::size_t separator = text.find('\n');
    return {std::string{text.substr(0, separator)}, std::string{text.substr(separator + 1)}};
  }

  friend auto operator<=>(const item_key&, const item_key&) = default;
};

/// The names of a table's indexes and reserved attributes, and how its values are encoded. The
/// attribute names are valid in an expression without a placeholder.
struct table_layout {
  /// `name` is the argument of `database::table`.
  table_layout(layout preset, std::string name);

  [[nodiscard]] std::string get_index_name(index_id index) const;
  [[nodiscard]] std::string get_partition_attribute(index_id index) const;
  [[nodiscard]] std::string get_sort_attribute(index_id index) const;
  /// Whether `attribute` is a key of the table or of any possible index.
  [[nodiscard]] bool is_key_attribute(std::string_view attribute) const;

  [[nodiscard]] item_key read_key(json::value item) const;
  /// Writes the two key attributes as members of an open object.
  void write_key_members(json::writer& out, const item_key& key) const;
  void write_key(json::writer& out, const item_key& key) const;

  codec::format_dialect dialect;
  std::string table_name;
  std::string index_name_prefix;
  std::string_view partition_attribute = "pk";
  std::string_view sort_attribute = "sk";
  std::string_view ttl_attribute = detail::ttl_attribute;
};

/// The value of a string attribute. Throws `error` if `item` lacks it.
[[nodiscard]] inline std::string_view get_string_attribute(json::value item,
                                                           std::string_view name) {
  return item[name]["S"].string();
}

inline void write_string_attribute(json::writer& out, std::string_view name,
                                   std::string_view text) {
  out.begin_object(name).write_member("S", text).end_object();
}

}  // namespace trestle::records
