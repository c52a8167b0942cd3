#include "engine/requests/table_parameters.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace trestle::engine {
namespace {

bool take_stream_setting(parameter_reader& parameters) {
  auto stream = parameters.take_object("StreamSpecification");
  if (!stream) return false;
  const bool enabled =
      stream->take_boolean(stream->require_member("StreamEnabled")).value_or(false);
  const std::string_view view = stream->take_enum(
      "StreamViewType", {"NEW_IMAGE", "OLD_IMAGE", "NEW_AND_OLD_IMAGES", "KEYS_ONLY"});
  stream->finish();
  if (enabled) refuse("Streams are not supported; leave out StreamSpecification");
  if (!view.empty()) {
    refuse_parameter("StreamViewType cannot be specified when StreamEnabled is false");
  }
  return true;
}

bool take_encryption_setting(parameter_reader& parameters) {
  auto encryption = parameters.take_object("SSESpecification");
  if (!encryption) return false;
  const bool enabled = encryption->take_boolean("Enabled").value_or(false);
  const std::string_view type = encryption->take_enum("SSEType", {"AES256", "KMS"});
  encryption->finish();
  if (enabled || !type.empty() || encryption->has_member("KMSMasterKeyId")) {
    refuse("Encryption is not supported; leave out SSESpecification");
  }
  return true;
}

std::vector<attribute_element> take_attribute_elements(
    parameter_reader& parameters, std::vector<parameter_reader> elements, std::string_view member,
    std::initializer_list<std::string_view> allowed) {
  std::vector<attribute_element> result;
  for (parameter_reader& element : elements) {
    result.push_back(
        {element.take_string(element.require_member("AttributeName"), 1, max_key_name_size),
         element.take_enum(element.require_member(member), allowed)});
    parameters.finish_nested(element);
  }
  return result;
}

std::int64_t take_units(parameter_reader& parameters, std::string_view name) {
  constexpr std::int64_t max_units = 1'000'000'000'000;
  const std::int64_t units =
      parameters.take_integer(parameters.require_member(name), 1).value_or(0);
  if (units > max_units) refuse("Given value {} for {} is out of bounds", units, name);
  return units;
}

/// A limit of -1 removes it.
std::int64_t take_limit(parameter_reader& parameters, std::string_view name) {
  const auto units = parameters.take_integer(name, std::numeric_limits<std::int64_t>::min());
  if (units && *units < 1 && *units != -1) {
    refuse_parameter("Requested {} for OnDemandThroughput is outside of valid range", name);
  }
  return units.value_or(0);
}

void read_projection(parameter_reader& parameters, index_definition& index) {
  constexpr std::int64_t max_included_count = 20;
  const std::string_view projection =
      parameters.take_enum("ProjectionType", {"ALL", "INCLUDE", "KEYS_ONLY"});
  for (const json::value name : parameters.take_list("NonKeyAttributes", 1, max_included_count)) {
    index.included_attributes.emplace_back(name.string());
  }
  if (std::ranges::any_of(index.included_attributes, [](const std::string& name) {
        return name.empty() || std::cmp_greater(name.size(), max_key_name_size);
      })) {
    parameters.add_violation(
        "NonKeyAttributes", "[...]",
        "Member must satisfy constraint: [Member must have length less than or equal to "
        "255, Member must have length greater than or equal to 1]");
  }
  parameters.finish();
  if (projection.empty()) refuse_parameter("Unknown ProjectionType: null");
  index.projection = *parse_projection_type(projection);
  if ((index.projection == projection_type::include) == index.included_attributes.empty()) {
    refuse_parameter("ProjectionType is {}, but NonKeyAttributes is {}specified", projection,
                     index.included_attributes.empty() ? "not " : "");
  }
  for (const std::string& name : index.included_attributes) {
    if (std::ranges::count(index.included_attributes, name) > 1) {
      refuse_parameter("Duplicate value in attribute name: {}", name);
    }
  }
}

void check_local_index(const table_definition& table, const index_definition& index) {
  if (find_sort_key(index.keys) == nullptr) {
    refuse_parameter("Index KeySchema does not have a range key for index: {}", index.name);
  }
  if (get_partition_key(index.keys).name != get_partition_key(table.schema.keys).name) {
    refuse_parameter(
        "Index KeySchema does not have the same leading hash key as table KeySchema for index: {}. "
        "index hash key: {}, table hash key: {}",
        index.name, get_partition_key(index.keys).name, get_partition_key(table.schema.keys).name);
  }
}

[[noreturn]] void refuse_limit_when_provisioned() {
  refuse_parameter("OnDemandThroughput cannot be specified when BillingMode is PROVISIONED");
}

void check_global_index(const table_definition& table, const index_definition& index) {
  const bool provisioned = index.provisioned != throughput{};
  if (table.schema.is_on_demand() && provisioned) {
    refuse_parameter(
        "ProvisionedThroughput should not be specified for index: {} when BillingMode is "
        "PAY_PER_REQUEST",
        index.name);
  }
  if (!table.schema.is_on_demand() && !provisioned) {
    refuse_parameter("ProvisionedThroughput is not specified for index: {}", index.name);
  }
  if (!table.schema.is_on_demand() && index.on_demand_limit != throughput{})
    refuse_limit_when_provisioned();
}

}  // namespace

std::string format_names(const std::vector<key_attribute>& attributes) {
  std::string names;
  for (const key_attribute& element : attributes) append_list_entry(names, element.name);
  return names;
}

capacity_input::capacity_input(parameter_reader& parameters) {
  if (auto units = parameters.take_object("ProvisionedThroughput")) {
    const std::int64_t writes = take_units(*units, "WriteCapacityUnits");
    provisioned = {take_units(*units, "ReadCapacityUnits"), writes};
    parameters.finish_nested(*units);
  }
  if (auto units = parameters.take_object("OnDemandThroughput")) {
    on_demand_limit = {take_limit(*units, "MaxReadRequestUnits"),
                       take_limit(*units, "MaxWriteRequestUnits")};
    parameters.finish_nested(*units);
  }
}

table_settings::table_settings(parameter_reader& parameters)
    : billing_mode{parameters.take_enum("BillingMode", {"PROVISIONED", "PAY_PER_REQUEST"})},
      table_class{parameters.take_enum("TableClass", {"STANDARD", "STANDARD_INFREQUENT_ACCESS"})},
      deletion_protected{parameters.take_boolean("DeletionProtectionEnabled")},
      capacity{parameters},
      turns_off_stream{take_stream_setting(parameters)},
      turns_off_encryption{take_encryption_setting(parameters)} {}

bool table_settings::has_any_setting() const {
  return !billing_mode.empty() || !table_class.empty() || deletion_protected.has_value() ||
         capacity.provisioned || capacity.on_demand_limit != throughput{} || turns_off_stream ||
         turns_off_encryption;
}

void table_settings::apply_to(table_definition& table, bool is_on_demand) const {
  table_schema& schema = table.schema;
  if (!billing_mode.empty()) is_on_demand = billing_mode == "PAY_PER_REQUEST";
  if (!table_class.empty()) schema.table_class = table_class;
  if (deletion_protected) schema.deletion_protection = *deletion_protected;
  if (is_on_demand && capacity.provisioned) {
    refuse_parameter(
        "Neither ReadCapacityUnits nor WriteCapacityUnits can be specified when BillingMode is "
        "PAY_PER_REQUEST");
  }
  if (!is_on_demand && capacity.on_demand_limit != throughput{}) refuse_limit_when_provisioned();
  capacity.apply_to(schema);
  const auto clear_other_mode = [&](auto& owner) {
    (is_on_demand ? owner.provisioned : owner.on_demand_limit) = {};
  };
  clear_other_mode(schema);
  std::ranges::for_each(table.indexes, clear_other_mode);
  if (!is_on_demand && schema.provisioned == throughput{}) {
    refuse_parameter(
        "ReadCapacityUnits and WriteCapacityUnits must both be specified when BillingMode is "
        "PROVISIONED");
  }
}

std::vector<attribute_element> take_attribute_definitions(parameter_reader& parameters) {
  return take_attribute_elements(parameters, parameters.take_objects("AttributeDefinitions"),
                                 "AttributeType", {"B", "N", "S"});
}

std::vector<attribute_element> take_key_schema(parameter_reader& parameters,
                                               std::int64_t max_count) {
  return take_attribute_elements(parameters,
                                 parameters.take_objects(parameters.require_member("KeySchema"), 1,
                                                         max_count, "KeySchemaElement"),
                                 "KeyType", {"HASH", "RANGE"});
}

std::vector<key_attribute> read_attribute_definitions(
    const std::vector<attribute_element>& elements) {
  constexpr std::size_t max_definition_count = 100;
  if (elements.size() > max_definition_count) refuse_parameter("Too many AttributeDefinitions");
  std::vector<key_attribute> defined;
  for (const auto& [name, type] : elements) {
    if (std::ranges::contains(defined, name, &key_attribute::name)) {
      refuse("Cannot have two attributes with the same name");
    }
    defined.push_back({std::string{name}, *parse_key_type(type)});
  }
  return defined;
}

void check_key_roles(const std::vector<attribute_element>& elements) {
  if (elements.front().enum_value != "HASH") {
    refuse("Invalid KeySchema: The first KeySchemaElement is not a HASH key type");
  }
  if (elements.size() == 1) return;
  if (elements.front().name == elements.back().name) {
    refuse("Both the Hash Key and the Range Key element in the KeySchema have the same name");
  }
  if (elements.back().enum_value != "RANGE") {
    refuse("Invalid KeySchema: The second KeySchemaElement is not a RANGE key type");
  }
}

key_schema read_key_schema(const std::vector<attribute_element>& elements,
                           const std::vector<key_attribute>& defined) {
  key_schema keys;
  std::vector<key_attribute> parts;
  parts.reserve(elements.size());
  for (const attribute_element& element : elements) parts.push_back({std::string{element.name}});
  for (const key_attribute& part : parts) {
    const auto found = std::ranges::find(defined, part.name, &key_attribute::name);
    if (found == defined.end()) {
      refuse_parameter(
          "Some index key attributes are not defined in AttributeDefinitions. Keys: [{}], "
          "AttributeDefinitions: [{}]",
          format_names(parts), format_names(defined));
    }
    add_key_part(keys, *found);
  }
  return keys;
}

void check_has_sort_key(const table_definition& table) {
  if (find_sort_key(table.schema.keys) != nullptr) return;
  refuse_parameter(
      "Table KeySchema does not have a range key, which is required when specifying a "
      "LocalSecondaryIndex");
}

index_definition read_index(parameter_reader& parameters, index_role role,
                            const std::vector<key_attribute>& defined) {
  const bool is_global = role == index_role::global;
  index_definition index;
  index.name = parameters.take_resource_name(parameters.require_member("IndexName"));
  index.is_global = is_global;
  index.space = generate_space();
  const auto keys = take_key_schema(parameters, is_global ? parameter_reader::unbounded : 2);
  auto projection = parameters.take_object(parameters.require_member("Projection"));
  if (is_global) capacity_input{parameters}.apply_to(index);
  parameters.finish();
  if (is_global && keys.front().enum_value == "HASH" && keys.size() > 1 &&
      (keys.size() > 2 || keys.back().enum_value == "HASH")) {
    refuse("Multi-attribute keys are not supported; index {} may have one HASH and one RANGE key",
           index.name);
  }
  check_key_roles(keys);
  index.keys = read_key_schema(keys, defined);
  read_projection(*projection, index);
  return index;
}

void check_indexes(const table_definition& table) {
  constexpr int max_local_count = 5;
  constexpr int max_global_count = 20;
  constexpr std::size_t max_included_count = 100;
  if (std::ranges::count(table.indexes, index_role::local, &index_definition::get_role) >
      max_local_count) {
    refuse_parameter("Number of LocalSecondaryIndexes exceeds per-table limit of {}",
                     max_local_count);
  }
  if (std::ranges::count(table.indexes, index_role::global, &index_definition::get_role) >
      max_global_count) {
    refuse_parameter("GlobalSecondaryIndex count exceeds the per-table limit of {}",
                     max_global_count);
  }
  std::size_t included = 0;
  for (const index_definition& index : table.indexes) {
    if (index.is_deleting()) continue;
    if (index.get_role() == index_role::local) check_local_index(table, index);
    if (table.find_index(index.name) != &index) {
      refuse_parameter("Duplicate index name: {}", index.name);
    }
    if (index.get_role() == index_role::global) check_global_index(table, index);
    included += index.included_attributes.size();
  }
  if (included > max_included_count) {
    refuse_parameter("Number of projected attributes in all indexes exceeds limit of {}",
                     max_included_count);
  }
}

}  // namespace trestle::engine
