#include "engine/tables/definition_codec.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/fail.hpp"
#include "json/document.hpp"
#include "json/text.hpp"
#include "json/writer.hpp"

namespace trestle::engine {
namespace {

constexpr std::array<std::string_view, 3> role_names{"local", "global", "expiry"};

/// Writes the members that tables and indexes have in common.
void write_common_members(json::writer& out, std::int64_t space, const auto& schema) {
  const auto write_units = [&](std::string_view name, const throughput& units) {
    out.write_member(name, json::array(units.read_units, units.write_units));
  };
  out.write_member("space", space);
  write_units("provisioned", schema.provisioned);
  write_units("on_demand_limit", schema.on_demand_limit);
  out.begin_object("keys");
  for (const auto& [name, type] : get_key_parts(schema.keys)) {
    out.write_member(name, get_type_tag(type));
  }
  out.end_object();
}

void write_stored_index(json::writer& out, const index_definition& index) {
  out.begin_object().write_members(
      "name", index.name, "role", role_names[std::to_underlying(index.get_role())], "projection",
      get_projection_name(index.projection), "included", index.included_attributes);
  write_common_members(out, index.space, index);
  if (index.fill_from) out.write_member("fill_from", json::base64{*index.fill_from});
  out.end_object();
}

[[noreturn]] void throw_corrupt_member(std::string_view name) {
  fail(errc::invalid_data, "a stored table definition is damaged: member {} is invalid", name);
}

/// Returns `parse` applied to the string member `name`.
auto decode_member(json::value source, std::string_view name, const auto& parse) {
  auto decoded = parse(source[name].string());
  if (!decoded) throw_corrupt_member(name);
  return std::move(*decoded);
}

throughput decode_throughput(json::value source, std::string_view name) {
  if (source[name].size() != 2) throw_corrupt_member(name);
  auto next = source[name].elements().begin();
  return {(*next).integer(), (*++next).integer()};
}

void decode_common_members(json::value source, std::int64_t& space, auto& schema) {
  space = source["space"].integer();
  schema.provisioned = decode_throughput(source, "provisioned");
  schema.on_demand_limit = decode_throughput(source, "on_demand_limit");
  const json::value keys = source["keys"];
  if (keys.size() == 0 || keys.size() > 2) throw_corrupt_member("keys");
  for (const auto [name, tag] : keys.members()) {
    const auto type = parse_key_type(tag.string());
    if (!type) throw_corrupt_member("keys");
    add_key_part(schema.keys, {std::string{name}, *type});
  }
}

std::optional<index_role> parse_role(std::string_view name) {
  const auto* const found = std::ranges::find(role_names, name);
  if (found == role_names.end()) return std::nullopt;
  return static_cast<index_role>(found - role_names.begin());
}

index_definition decode_index(json::value source) {
  index_definition index;
  index.name = source["name"].string();
  const index_role role = decode_member(source, "role", parse_role);
  index.is_global = role != index_role::local;
  index.is_expiry = role == index_role::expiry;
  index.projection = decode_member(source, "projection", parse_projection_type);
  for (const json::value name : source["included"].elements()) {
    index.included_attributes.emplace_back(name.string());
  }
  decode_common_members(source, index.space, index);
  if (source.find("fill_from")) {
    index.fill_from = decode_member(source, "fill_from", json::from_base64);
  }
  return index;
}

}  // namespace

std::string encode_definition(const table_definition& table) {
  const table_schema& schema = table.schema;
  const capacity_history& history = table.history;
  json::writer out;
  out.begin_object().write_members("created", table.creation_time, "on_demand",
                                   schema.is_on_demand(), "deletion_protected",
                                   schema.deletion_protection, "table_class", schema.table_class);
  write_common_members(out, table.space, schema);
  out.write_member("extras",
                   json::object("raised", history.last_increase, "lowered", history.last_decrease,
                                "times_lowered", history.decrease_count, "made_on_demand",
                                history.last_switch_to_on_demand));
  out.begin_array("indexes");
  for (const index_definition& index : table.indexes) write_stored_index(out, index);
  out.end_array();
  if (table.is_deleting) out.write_member("deleting", true);
  if (!table.delete_from.empty()) out.write_member("delete_from", json::base64{table.delete_from});
  return out.end_object().take_text();
}

table_definition decode_definition(std::string_view name, std::string_view text) {
  const json::document parsed{text};
  const json::value source = parsed.root();
  table_definition table{.name = std::string{name},
                         .schema = {.table_class = std::string{source["table_class"].string()},
                                    .deletion_protection = source["deletion_protected"].boolean()},
                         .creation_time = source["created"].integer(),
                         .is_deleting = source.find("deleting").has_value()};
  decode_common_members(source, table.space, table.schema);
  if (const auto extras = source.find("extras")) {
    table.history = {(*extras)["raised"].integer(), (*extras)["lowered"].integer(),
                     (*extras)["times_lowered"].integer(), (*extras)["made_on_demand"].integer()};
  }
  for (const json::value index : source["indexes"].elements()) {
    table.indexes.push_back(decode_index(index));
  }
  if (source.find("delete_from")) {
    table.delete_from = decode_member(source, "delete_from", json::from_base64);
  }
  return table;
}

}  // namespace trestle::engine
