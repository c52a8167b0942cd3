#include "records/table_layout.hpp"

#include <fmt/format.h>

#include <utility>

namespace trestle::records {
namespace {

std::string_view get_index_tag(index_id index) {
  return index.kind == index_kind::global ? "gsi" : "lsi";
}

}  // namespace

table_layout::table_layout(layout preset, std::string name)
    : dialect{preset == layout::native ? codec::format_dialect::native
                                       : codec::format_dialect::java},
      table_name{name},
      index_name_prefix{std::move(name)} {
  if (preset == layout::java_prefixed) table_name += "primary";
}

std::string table_layout::get_index_name(index_id index) const {
  return fmt::format("{}{}{}", index_name_prefix, get_index_tag(index), index.number);
}

std::string table_layout::get_partition_attribute(index_id index) const {
  if (index.kind != index_kind::global) return std::string{partition_attribute};
  return fmt::format("{}{}{}", get_index_tag(index), partition_attribute, index.number);
}

std::string table_layout::get_sort_attribute(index_id index) const {
  if (index.kind == index_kind::primary) return std::string{sort_attribute};
  return fmt::format("{}{}{}", get_index_tag(index), sort_attribute, index.number);
}

bool table_layout::is_key_attribute(std::string_view attribute) const {
  return attribute == partition_attribute || attribute == sort_attribute ||
         detail::is_key_attribute(attribute);
}

item_key table_layout::read_key(json::value item) const {
  return {std::string{get_string_attribute(item, partition_attribute)},
          std::string{get_string_attribute(item, sort_attribute)}};
}

void table_layout::write_key_members(json::writer& out, const item_key& key) const {
  write_string_attribute(out, partition_attribute, key.partition);
  write_string_attribute(out, sort_attribute, key.sort);
}

void table_layout::write_key(json::writer& out, const item_key& key) const {
  write_key_members(out.begin_object(), key);
  out.end_object();
}

}  // namespace trestle::records
