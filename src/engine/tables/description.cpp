#include "engine/tables/description.hpp"

#include <algorithm>
#include <optional>

#include "engine/tables/size_estimate.hpp"
#include "protocol/table_schema_writer.hpp"

namespace trestle::engine {
namespace {

constexpr std::string_view arn_prefix = "arn:aws:dynamodb:local:000000000000:table/";

std::optional<std::int64_t> omit_if_zero(std::int64_t time) {
  return time == 0 ? std::nullopt : std::optional{time};
}

/// `schema` is a `table_schema` or an `index_schema`.
void write_throughput(json::writer& out, const auto& schema, const capacity_history& history = {},
                      std::int64_t decrease_count = 0) {
  out.begin_object("ProvisionedThroughput")
      .write_member("NumberOfDecreasesToday", decrease_count)
      .write_member("ReadCapacityUnits", schema.provisioned.read_units)
      .write_member("WriteCapacityUnits", schema.provisioned.write_units)
      .write_member("LastIncreaseDateTime", omit_if_zero(history.last_increase))
      .write_member("LastDecreaseDateTime", omit_if_zero(history.last_decrease))
      .end_object();
  const throughput& limit = schema.on_demand_limit;
  if (limit == throughput{}) return;
  constexpr std::int64_t unlimited = -1;
  out.begin_object("OnDemandThroughput")
      .write_member("MaxReadRequestUnits", omit_if_zero(limit.read_units).value_or(unlimited))
      .write_member("MaxWriteRequestUnits", omit_if_zero(limit.write_units).value_or(unlimited))
      .end_object();
}

void write_settings(json::writer& out, const table_definition& table, ports::row_store& rows) {
  const table_schema& schema = table.schema;
  const capacity_history& history = table.history;
  write_throughput(out, schema, history,
                   history.decrease_count == 0
                       ? 0
                       : history.get_decrease_count_on_day_of(to_epoch_seconds(rows.get_time())));
  if (schema.is_on_demand() || history.last_switch_to_on_demand != 0) {
    out.begin_object("BillingModeSummary")
        .write_member("BillingMode", schema.is_on_demand() ? "PAY_PER_REQUEST" : "PROVISIONED")
        .write_member("LastUpdateToPayPerRequestDateTime",
                      omit_if_zero(history.last_switch_to_on_demand))
        .end_object();
  }
  if (!schema.table_class.empty()) {
    out.write_member("TableClassSummary", json::object("TableClass", schema.table_class));
  }
}

std::string_view get_table_status(const table_definition& table, table_transition transition) {
  if (table.is_deleting) return "DELETING";
  if (transition == table_transition::creating) return "CREATING";
  return transition == table_transition::updating ? "UPDATING" : "ACTIVE";
}

std::string_view get_index_status(const index_definition& index, table_transition transition) {
  if (index.is_deleting()) return "DELETING";
  return index.fill_from || transition == table_transition::creating ? "CREATING" : "ACTIVE";
}

void write_index_description(json::writer& out, const table_definition& table,
                             const index_definition& index, table_transition transition,
                             ports::row_store& rows) {
  const std::string_view name = index.get_original_name();
  out.begin_object().write_members("IndexName", name, "IndexArn",
                                   fmt::format("{}{}/index/{}", arn_prefix, table.name, name));
  protocol::write_projection(out, index);
  protocol::write_key_schema(out, index.keys);
  if (index.is_global) {
    out.write_member("IndexStatus", get_index_status(index, transition));
    if (index.fill_from) out.write_member("Backfilling", !index.fill_from->empty());
    write_throughput(out, index);
  }
  const size_estimate size = estimate_size(table, &index, rows);
  out.write_members("ItemCount", size.item_count, "IndexSizeBytes", size.byte_count).end_object();
}

}  // namespace

void write_description(json::writer& out, const table_definition& table,
                       table_transition transition, ports::row_store& rows) {
  const std::string id = fmt::format("{:016x}", table.space);
  out.begin_object()
      .write_member("TableName", table.name)
      .write_member("TableArn", fmt::format("{}{}", arn_prefix, table.name))
      .write_member("TableStatus", get_table_status(table, transition))
      .write_member("TableId", fmt::format("{}-{}-8000-8000-00000000{}", id.substr(0, 8),
                                           id.substr(8, 4), id.substr(12)))
      .write_member("CreationDateTime", table.creation_time)
      .write_member("DeletionProtectionEnabled", table.schema.deletion_protection);
  std::vector<key_attribute> attributes = table.get_key_attributes();
  std::ranges::sort(attributes, {}, &key_attribute::name);
  protocol::write_attribute_definitions(out, attributes);
  protocol::write_key_schema(out, table.schema.keys);
  write_settings(out, table, rows);
  const size_estimate size = estimate_size(table, nullptr, rows);
  out.write_members("ItemCount", size.item_count, "TableSizeBytes", size.byte_count);

  const auto write_indexes = [&](std::string_view member, index_role role) {
    if (!std::ranges::contains(table.indexes, role, &index_definition::get_role)) return;
    out.begin_array(member);
    for (const index_definition& index : table.indexes) {
      if (index.get_role() == role) write_index_description(out, table, index, transition, rows);
    }
    out.end_array();
  };
  write_indexes("LocalSecondaryIndexes", index_role::local);
  write_indexes("GlobalSecondaryIndexes", index_role::global);
  out.end_object();
}

}  // namespace trestle::engine
