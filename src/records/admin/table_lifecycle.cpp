#include <algorithm>
#include <cstdint>
#include <set>
#include <string>

#include "core/fail.hpp"
#include "protocol/table_admin.hpp"
#include "records/admin/table_access.hpp"
#include "records/table_state.hpp"
#include "runtime/observation.hpp"
#include "trestle/table_schema.hpp"

namespace trestle {
namespace records {
namespace {

key_schema make_declared_keys(const table_layout& layout, index_id index) {
  return {{{layout.get_partition_attribute(index)}}, {{layout.get_sort_attribute(index)}}};
}

/// The schema that the types of `table` declare together.
table_schema make_declared_schema(const table_state& table) {
  std::set<index_id> indexes;
  for (const entity& type : table.entities) {
    for (const entity_key& key : type.get_secondary_keys()) indexes.insert(key.declared.index);
  }
  table_schema schema{.keys = make_declared_keys(table.layout, {}),
                      .ttl_attribute = std::string{table.layout.ttl_attribute}};
  for (const index_id index : indexes) {
    schema.indexes.push_back({.name = table.layout.get_index_name(index),
                              .is_global = index.kind == index_kind::global,
                              .keys = make_declared_keys(table.layout, index)});
  }
  return schema;
}

protocol::table_admin make_table_admin(const table_state& table) {
  return {{}, make_table_client(table.backend, table.name)};
}

/// Whether enabling TTL might delete an item other than an idempotency token. It is true for a
/// table that is too large to check at every start.
bool may_have_expiring_items(const table_state& table, std::int64_t size_bytes) {
  constexpr std::int64_t max_page_count = 8;
  if (size_bytes > max_page_count << 20) return true;
  std::string start_key;
  for (std::int64_t page_index = 0; page_index < max_page_count; ++page_index) {
    json::writer request = table.begin_request();
    request.write_members("Select", "COUNT", "ConsistentRead", true, "FilterExpression",
                          fmt::format("attribute_exists({}) AND {} <> :token",
                                      table.layout.ttl_attribute, table.layout.sort_attribute),
                          "ExpressionAttributeValues",
                          json::object(":token", json::object("S", "$token")));
    if (!start_key.empty()) request.write_member("ExclusiveStartKey", json::encoded{start_key});
    const json::document page = table.fetch_reply({}, operation::scan, request);
    if (page.root()["Count"].integer() > 0) return true;
    const auto last_key = page.root().find("LastEvaluatedKey");
    if (!last_key) return false;
    start_key = last_key->text();
  }
  return true;
}

/// Enables the TTL that a crashed creator left disabled, which only idempotency tokens need. An
/// owner may also have disabled it to keep expired items, so this never causes their deletion.
void complete_optional_ttl(const table_state& table, protocol::table_admin& admin,
                           std::int64_t size_bytes) {
  std::string reason = "enabling it could delete items";
  try {
    if (!admin.get_ttl_attribute().empty()) return;
    if (!may_have_expiring_items(table, size_bytes)) {
      admin.enable_ttl(table.layout.ttl_attribute);
      return;
    }
  } catch (const error& cause) {
    // An account may lack these permissions, and DynamoDB refuses two TTL changes within an hour.
    if (cause.code() != errc::access_denied && cause.code() != errc::invalid_argument) throw;
    reason = cause.cause();
  }
  report_notice(table.backend->options, table.name,
                fmt::format("TTL on {} was not enabled, so idempotency tokens may accumulate: {}",
                            table.layout.ttl_attribute, reason));
}

}  // namespace
}  // namespace records

void detail::create_if_missing(const table_ptr& table) {
  const table_schema schema = records::make_declared_schema(*table);
  protocol::table_admin admin = records::make_table_admin(*table);
  const table_description existing = admin.create_if_missing(schema);
  protocol::check_table_keys(table->name, existing.schema.keys, schema.keys);
  admin.add_missing_indexes(schema, existing);
  const bool has_expiring_type = std::ranges::any_of(
      table->entities, [](const records::entity& type) { return !type.declared.expires.empty(); });
  if (has_expiring_type || admin.is_new_table()) {
    admin.enable_ttl(schema.ttl_attribute);
  } else {
    records::complete_optional_ttl(*table, admin, existing.size_bytes);
  }
}

void detail::drop_index(const table_ptr& table, index_id index) {
  records::make_table_admin(*table).drop_index(table->layout.get_index_name(index));
}

void detail::drop_table(const table_ptr& table) { records::make_table_admin(*table).drop_table(); }

std::string detail::cloudformation(const table_ptr& table) {
  return records::make_declared_schema(*table).to_cloudformation(table->name);
}

}  // namespace trestle
