#include "engine/requests/capacity_meter.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/items/key_encoder.hpp"
#include "engine/tables/size_estimate.hpp"
#include "protocol/expressions/value_json.hpp"

namespace trestle::engine {
namespace {

constexpr std::size_t read_unit_size = 4096;
constexpr std::size_t write_unit_size = 1024;

double count_units(std::size_t size, std::size_t unit) {
  const std::size_t unit_count = (std::max<std::size_t>(size, 1) + unit - 1) / unit;
  return static_cast<double>(unit_count);
}

double count_index_write_units(const item_change& change, const index_definition& index) {
  const table_definition& table = *change.table;
  const std::string old_key = encode_entry_key(table, index, change.before);
  const std::string new_key = encode_entry_key(table, index, change.after);
  const value old_entry =
      old_key.empty() ? value{} : table.project_item(index, change.before->item);
  const value new_entry = new_key.empty() ? value{} : table.project_item(index, change.after->item);
  const double removal =
      old_key.empty() ? 0 : count_units(get_item_size(old_entry), write_unit_size);
  const double addition =
      new_key.empty() ? 0 : count_units(get_item_size(new_entry), write_unit_size);
  if (old_key != new_key) return removal + addition;
  return is_equal(old_entry, new_entry) ? 0 : std::max(removal, addition);
}

void write_collection(json::writer& out, const table_definition& table, const value& partition_key,
                      ports::row_store& rows) {
  const auto gigabytes =
      static_cast<double>(estimate_partition_size(table, partition_key, rows) >> 30);
  out.begin_object().begin_object("ItemCollectionKey");
  write_value(out.write_name(get_partition_key(table.schema.keys).name), partition_key);
  out.end_object().write_member(
      "SizeEstimateRangeGB",
      json::array(json::fractional{gigabytes}, json::fractional{gigabytes + 1}));
  out.end_object();
}

}  // namespace

capacity_meter::capacity_meter(parameter_reader& parameters, request_scope scope) : scope_{scope} {
  const std::string_view detail =
      parameters.take_enum("ReturnConsumedCapacity", {"INDEXES", "TOTAL", "NONE"});
  reports_indexes_ = detail == "INDEXES";
  is_requested_ = reports_indexes_ || detail == "TOTAL";
}

double& capacity_meter::table_units::get_counter(const index_definition* index) {
  if (index == nullptr) return base_table;
  return (index->get_role() == index_role::local ? local : global)[index->name];
}

void capacity_meter::add_read(const table_definition& table, std::size_t size, bool is_consistent,
                              const index_definition* index) {
  if (!is_requested_) return;
  const double rate = scope_ == request_scope::transaction ? 2 : (is_consistent ? 1 : 0.5);
  tables_[table.name].get_counter(index) += rate * count_units(size, read_unit_size);
}

void capacity_meter::add_writes(std::span<const item_change> changes) {
  if (!is_requested_) return;
  has_writes_ = true;
  for (const item_change& change : changes) {
    table_units& units = tables_[change.table->name];
    const std::size_t size =
        std::max(change.before ? change.before->size : 0, change.after ? change.after->size : 0);
    units.base_table +=
        (scope_ == request_scope::transaction ? 2 : 1) * count_units(size, write_unit_size);
    for (const index_definition& index : change.table->indexes) {
      if (!change.is_modified || index.get_role() == index_role::expiry || index.is_deleting())
        continue;
      if (const double cost = count_index_write_units(change, index); cost > 0)
        units.get_counter(&index) += cost;
    }
  }
}

void capacity_meter::write_units(json::writer& out, double units) const {
  out.write_member("CapacityUnits", json::fractional{units});
  if (scope_ != request_scope::transaction) return;
  const std::string_view name = has_writes_ ? "WriteCapacityUnits" : "ReadCapacityUnits";
  out.write_member(name, json::fractional{units});
}

void capacity_meter::write_table(json::writer& out, std::string_view name,
                                 const table_units& units) const {
  double total = units.base_table;
  for (const double cost : units.local | std::views::values) total += cost;
  for (const double cost : units.global | std::views::values) total += cost;
  write_units(out.begin_object(), total);
  out.write_member("TableName", name);
  const auto write_part = [&](std::string_view member, double cost) {
    write_units(out.begin_object(member), cost);
    out.end_object();
  };
  const auto write_indexes = [&](std::string_view member, const auto& indexes) {
    if (indexes.empty()) return;
    out.begin_object(member);
    for (const auto& [index_name, cost] : indexes) write_part(index_name, cost);
    out.end_object();
  };
  if (reports_indexes_) {
    write_part("Table", units.base_table);
    write_indexes("LocalSecondaryIndexes", units.local);
    write_indexes("GlobalSecondaryIndexes", units.global);
  }
  out.end_object();
}

void capacity_meter::write_consumed_capacity(json::writer& out) const {
  if (!is_requested_) return;
  out.write_name("ConsumedCapacity");
  if (scope_ != request_scope::single) out.begin_array();
  for (const auto& [name, units] : tables_) write_table(out, name, units);
  if (scope_ != request_scope::single) out.end_array();
}

bool take_collection_metrics_flag(parameter_reader& parameters) {
  return parameters.take_enum("ReturnItemCollectionMetrics", {"SIZE", "NONE"}) == "SIZE";
}

void write_collection_metrics(json::writer& out, std::span<const item_change> changes,
                              request_scope scope, ports::row_store& rows) {
  std::map<std::string_view, json::writer> by_table;
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const item_change& change : changes) {
    const table_definition& table = *change.table;
    if (!change.is_modified || table.find_first_index(index_role::local) == nullptr) continue;
    const value& partition_key = *change.partition_key;
    if (!seen.emplace(table.name, partition_key.text).second) continue;
    write_collection(by_table[table.name], table, partition_key, rows);
  }
  if (by_table.empty()) return;
  out.write_name("ItemCollectionMetrics");
  if (scope == request_scope::single) {
    out.write_fragment(by_table.begin()->second.get_text());
    return;
  }
  out.begin_object();
  for (const auto& [name, collections] : by_table) {
    out.begin_array(name).write_fragment(collections.get_text()).end_array();
  }
  out.end_object();
}

}  // namespace trestle::engine
