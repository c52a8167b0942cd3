#include "protocol/table_schema_parser.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/fail.hpp"

namespace trestle {
namespace protocol {
namespace {

constexpr auto supported_table_properties = std::to_array<std::string_view>(
    {"TableName", "AttributeDefinitions", "KeySchema", "LocalSecondaryIndexes",
     "GlobalSecondaryIndexes", "BillingMode", "ProvisionedThroughput", "OnDemandThroughput",
     "TableClass", "DeletionProtectionEnabled", "StreamSpecification", "SSESpecification",
     "TimeToLiveSpecification"});
constexpr auto supported_index_properties = std::to_array<std::string_view>(
    {"IndexName", "KeySchema", "Projection", "ProvisionedThroughput", "OnDemandThroughput"});
constexpr auto supported_stream_properties =
    std::to_array<std::string_view>({"StreamEnabled", "StreamViewType"});

std::string get_string_or_empty(json::value object, std::string_view name) {
  const auto member = object.find(name);
  return std::string{member ? member->string() : ""};
}

// CloudFormation also accepts integers and Booleans as strings.

std::int64_t get_integer_or_zero(json::value object, std::string_view name) {
  const auto member = object.find(name);
  if (!member) return 0;
  if (member->type() != json::value::kind::string) return member->integer();
  const std::string_view text = member->string();
  std::int64_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number) != std::from_chars_result{text.end(), {}}) {
    fail(errc::invalid_data, "{} must be an integer, not {}", name, quote_excerpt(text));
  }
  return number;
}

bool get_boolean_or(json::value object, std::string_view name, bool default_value) {
  const auto member = object.find(name);
  if (!member) return default_value;
  if (member->type() != json::value::kind::string) return member->boolean();
  const std::string_view text = member->string();
  if (text != "true" && text != "false") {
    fail(errc::invalid_data, "{} must be true or false, not {}", name, quote_excerpt(text));
  }
  return text == "true";
}

template <class Enum>
Enum parse_enumerator(json::value object, std::string_view name,
                      std::initializer_list<Enum> enumerators, std::string_view (*get_name)(Enum)) {
  const std::string_view text = object[name].string();
  const auto* const found = std::ranges::find(enumerators, text, get_name);
  if (found == enumerators.end())
    fail(errc::invalid_data, "unknown {} {}", name, quote_excerpt(text));
  return *found;
}

key_attribute find_attribute_definition(json::value table, std::string_view name) {
  using enum scalar_type;
  for (const json::value definition : table["AttributeDefinitions"].elements()) {
    if (definition["AttributeName"].string() != name) continue;
    return {std::string{name},
            parse_enumerator(definition, "AttributeType", {string, number, binary}, get_type_tag)};
  }
  fail(errc::invalid_data, "the key attribute {} is not in AttributeDefinitions",
       quote_excerpt(name));
}

/// `owner` is `table` or one of its indexes.
key_schema parse_key_schema(json::value owner, json::value table) {
  key_schema keys;
  for (const json::value element : owner["KeySchema"].elements()) {
    const std::string_view key_type = element["KeyType"].string();
    if (key_type != "HASH" && key_type != "RANGE") {
      fail(errc::invalid_data, "KeyType must be HASH or RANGE, not {}", quote_excerpt(key_type));
    }
    (key_type == "HASH" ? keys.partition : keys.sort)
        .push_back(find_attribute_definition(table, element["AttributeName"].string()));
  }
  if (keys.partition.empty()) fail(errc::invalid_data, "KeySchema has no HASH attribute");
  return keys;
}

throughput parse_provisioned_throughput(json::value owner, json::value table) {
  const json::value billing = table.find("BillingModeSummary").value_or(table);
  const auto units = owner.find("ProvisionedThroughput");
  if (!units || get_string_or_empty(billing, "BillingMode") == "PAY_PER_REQUEST") return {};
  return {get_integer_or_zero(*units, "ReadCapacityUnits"),
          get_integer_or_zero(*units, "WriteCapacityUnits")};
}

throughput parse_on_demand_limit(json::value owner) {
  const auto units = owner.find("OnDemandThroughput");
  if (!units) return {};
  // -1 means no limit.
  return {std::max<std::int64_t>(get_integer_or_zero(*units, "MaxReadRequestUnits"), 0),
          std::max<std::int64_t>(get_integer_or_zero(*units, "MaxWriteRequestUnits"), 0)};
}

index_schema parse_index_schema(json::value source, bool is_global, json::value table) {
  using enum projection_type;
  const json::value projection = source["Projection"];
  index_schema index{.name = std::string{source["IndexName"].string()},
                     .is_global = is_global,
                     .keys = parse_key_schema(source, table),
                     .projection = parse_enumerator(projection, "ProjectionType",
                                                    {all, keys_only, include}, get_projection_name),
                     .provisioned = parse_provisioned_throughput(source, table),
                     .on_demand_limit = parse_on_demand_limit(source)};
  if (const auto names = projection.find("NonKeyAttributes")) {
    for (const json::value name : names->elements()) {
      index.included_attributes.emplace_back(name.string());
    }
  }
  return index;
}

/// Calls `visit(index, is_global)` for each index of `table`.
void for_each_index(json::value table, const auto& visit) {
  for (const bool is_global : {false, true}) {
    const auto indexes = table.find(is_global ? "GlobalSecondaryIndexes" : "LocalSecondaryIndexes");
    if (!indexes) continue;
    for (const json::value index : indexes->elements()) visit(index, is_global);
  }
}

/// Parses the members that definitions and descriptions have in common.
table_schema parse_common_members(json::value table) {
  table_schema schema{
      .keys = parse_key_schema(table, table),
      .provisioned = parse_provisioned_throughput(table, table),
      .on_demand_limit = parse_on_demand_limit(table),
      .table_class =
          get_string_or_empty(table.find("TableClassSummary").value_or(table), "TableClass"),
      .deletion_protection = get_boolean_or(table, "DeletionProtectionEnabled", false)};
  for_each_index(table, [&](json::value index, bool is_global) {
    if (get_string_or_empty(index, "IndexStatus") == "DELETING") return;
    schema.indexes.push_back(parse_index_schema(index, is_global, table));
  });
  // CloudFormation has no StreamEnabled.
  const auto stream = table.find("StreamSpecification");
  if (stream && get_boolean_or(*stream, "StreamEnabled", true)) {
    schema.stream_view_type = (*stream)["StreamViewType"].string();
  }
  return schema;
}

void add_unsupported_settings(table_schema& schema, json::value object,
                              std::span<const std::string_view> supported_names) {
  for (const auto [name, value] : object.members()) {
    if (!std::ranges::contains(supported_names, name)) {
      schema.unsupported_settings.emplace_back(name);
    }
  }
}

}  // namespace

table_schema parse_table_definition(json::value definition) {
  table_schema schema = parse_common_members(definition);
  if (get_string_or_empty(definition, "BillingMode") == "PROVISIONED" && schema.is_on_demand()) {
    fail(errc::invalid_data, "BillingMode PROVISIONED requires ProvisionedThroughput");
  }
  const auto ttl = definition.find("TimeToLiveSpecification");
  if (ttl && get_boolean_or(*ttl, "Enabled", true)) {
    schema.ttl_attribute = (*ttl)["AttributeName"].string();
  }
  const auto encryption = definition.find("SSESpecification");
  if (encryption && (get_boolean_or(*encryption, "Enabled", false) ||
                     get_boolean_or(*encryption, "SSEEnabled", false))) {
    schema.kms_key = get_string_or_empty(*encryption, "KMSMasterKeyId");
  }
  add_unsupported_settings(schema, definition, supported_table_properties);
  for_each_index(definition, [&](json::value index, bool /*is_global*/) {
    add_unsupported_settings(schema, index, supported_index_properties);
  });
  if (const auto stream = definition.find("StreamSpecification")) {
    add_unsupported_settings(schema, *stream, supported_stream_properties);
  }
  return schema;
}

table_description parse_table_description(json::value table) {
  table_description description{.status = std::string{table["TableStatus"].string()},
                                .item_count = get_integer_or_zero(table, "ItemCount"),
                                .size_bytes = get_integer_or_zero(table, "TableSizeBytes")};
  if (description.status == "DELETING" && !table.find("KeySchema")) return description;
  table_schema& schema = description.schema = parse_common_members(table);
  for_each_index(table, [&](json::value index, bool is_global) {
    if (!is_global) return;
    description.index_statuses.emplace(index["IndexName"].string(), index["IndexStatus"].string());
  });
  const auto encryption = table.find("SSEDescription");
  if (encryption && !get_string_or_empty(*encryption, "Status").starts_with("DISABL")) {
    schema.kms_key = get_string_or_empty(*encryption, "KMSMasterKeyArn");
  }
  if (const auto replicas = table.find("Replicas"); replicas && replicas->size() > 0) {
    schema.unsupported_settings.emplace_back("Replicas");
  }
  return description;
}

}  // namespace protocol

table_schema table_schema::parse_cloudformation(std::string_view json) {
  constexpr std::string_view resource_type = "AWS::DynamoDB::Table";
  const json::document parsed{json};
  std::optional<json::value> properties;
  for (const auto [name, resource] : parsed.root()["Resources"].members()) {
    if (resource["Type"].string() != resource_type) continue;
    if (properties) fail(errc::invalid_data, "Resources has more than one {}", resource_type);
    properties = resource["Properties"];
  }
  if (!properties) fail(errc::invalid_data, "Resources has no {}", resource_type);
  return protocol::parse_table_definition(*properties);
}

}  // namespace trestle
