#include "protocol/table_schema_writer.hpp"

#include <fmt/ranges.h>

#include <cstdint>
#include <optional>
#include <ranges>

#include "core/fail.hpp"

namespace trestle {
namespace protocol {
namespace {

/// CreateTable and CloudFormation differ only in how they enable streams, encryption and TTL.
enum class definition_format : std::uint8_t { create_table, cloudformation };

template <class Value>
std::optional<Value> omit_if_default(const Value& value) {
  return value == Value{} ? std::nullopt : std::optional{value};
}

/// `owner` is a `table_schema` or an `index_schema`.
void write_capacity_settings(json::writer& out, const auto& owner) {
  if (owner.provisioned != throughput{}) {
    out.write_member("ProvisionedThroughput",
                     json::object("ReadCapacityUnits", owner.provisioned.read_units,
                                  "WriteCapacityUnits", owner.provisioned.write_units));
  }
  if (const throughput& limit = owner.on_demand_limit; limit != throughput{}) {
    out.write_member("OnDemandThroughput",
                     json::object("MaxReadRequestUnits", omit_if_default(limit.read_units),
                                  "MaxWriteRequestUnits", omit_if_default(limit.write_units)));
  }
}

void write_index_object(json::writer& out, const index_schema& index) {
  out.begin_object().write_member("IndexName", index.name);
  write_key_schema(out, index.keys);
  write_capacity_settings(out, index);
  write_projection(out, index);
  out.end_object();
}

void write_index_list(json::writer& out, const table_schema& schema, bool is_global) {
  auto indexes = std::views::filter(
      schema.indexes, [&](const index_schema& index) { return index.is_global == is_global; });
  if (indexes.empty()) return;
  out.begin_array(std::string_view{is_global ? "GlobalSecondaryIndexes" : "LocalSecondaryIndexes"});
  for (const index_schema& index : indexes) write_index_object(out, index);
  out.end_array();
}

void write_definition(json::writer& out, const table_schema& schema, definition_format format) {
  if (!schema.unsupported_settings.empty()) {
    fail(errc::unsupported, "the table definition has settings that trestle cannot reproduce: {}",
         quote_excerpt(fmt::to_string(fmt::join(schema.unsupported_settings, ", "))));
  }
  const bool is_template = format == definition_format::cloudformation;
  write_attribute_definitions(out, schema.get_key_attributes());
  write_key_schema(out, schema.keys);
  write_capacity_settings(out, schema);
  write_index_list(out, schema, false);
  write_index_list(out, schema, true);
  out.write_members("TableClass", omit_if_default(schema.table_class), "BillingMode",
                    schema.is_on_demand() ? "PAY_PER_REQUEST" : "PROVISIONED",
                    "DeletionProtectionEnabled", omit_if_default(schema.deletion_protection));
  if (!schema.stream_view_type.empty()) {
    out.write_member("StreamSpecification",
                     json::object("StreamEnabled", omit_if_default(!is_template), "StreamViewType",
                                  schema.stream_view_type));
  }
  if (schema.kms_key) {
    out.write_member(
        "SSESpecification",
        json::object(std::string_view{is_template ? "SSEEnabled" : "Enabled"}, true, "SSEType",
                     "KMS", "KMSMasterKeyId", omit_if_default(*schema.kms_key)));
  }
  if (is_template && !schema.ttl_attribute.empty()) {
    write_ttl_specification(out, schema.ttl_attribute);
  }
}

}  // namespace

void write_key_schema(json::writer& out, const key_schema& keys) {
  out.begin_array("KeySchema");
  for (const key_attribute& attribute : keys.partition) {
    out.write_value(json::object("AttributeName", attribute.name, "KeyType", "HASH"));
  }
  for (const key_attribute& attribute : keys.sort) {
    out.write_value(json::object("AttributeName", attribute.name, "KeyType", "RANGE"));
  }
  out.end_array();
}

void write_attribute_definitions(json::writer& out, std::span<const key_attribute> attributes) {
  out.begin_array("AttributeDefinitions");
  for (const auto& [name, type] : attributes) {
    out.write_value(json::object("AttributeName", name, "AttributeType", get_type_tag(type)));
  }
  out.end_array();
}

void write_projection(json::writer& out, const index_schema& index) {
  out.write_member("Projection",
                   json::object("ProjectionType", get_projection_name(index.projection),
                                "NonKeyAttributes", omit_if_default(index.included_attributes)));
}

void write_ttl_specification(json::writer& out, std::string_view ttl_attribute) {
  out.write_member("TimeToLiveSpecification",
                   json::object("Enabled", true, "AttributeName", ttl_attribute));
}

void write_table_creation(json::writer& out, const table_schema& schema) {
  write_definition(out, schema, definition_format::create_table);
}

void write_index_creation(json::writer& out, const key_schema& table_keys,
                          const index_schema& index) {
  write_attribute_definitions(out, table_schema{table_keys, {index}}.get_key_attributes());
  out.begin_array("GlobalSecondaryIndexUpdates").begin_object().write_name("Create");
  write_index_object(out, index);
  out.end_object().end_array();
}

std::string make_cloudformation_template(std::string_view table_name, const table_schema& schema,
                                         std::string_view metadata) {
  json::writer out;
  out.begin_object().write_member("AWSTemplateFormatVersion", "2010-09-09");
  if (!metadata.empty()) out.write_member("Metadata", json::encoded{metadata});
  out.begin_object("Resources").begin_object("Table");
  out.write_members("Type", "AWS::DynamoDB::Table", "DeletionPolicy", "Retain",
                    "UpdateReplacePolicy", "Retain");
  out.begin_object("Properties").write_member("TableName", table_name);
  write_definition(out, schema, definition_format::cloudformation);
  return out.end_object().end_object().end_object().end_object().take_text();
}

}  // namespace protocol

std::string table_schema::to_cloudformation(std::string_view table_name) const {
  return protocol::make_cloudformation_template(table_name, *this);
}

}  // namespace trestle
