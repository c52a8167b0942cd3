#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/requests/parameter_reader.hpp"
#include "engine/tables/table_definition.hpp"

// The parameters that CreateTable and UpdateTable have in common.
namespace trestle::engine {

inline constexpr std::int64_t max_key_name_size = 255;

/// ProvisionedThroughput and OnDemandThroughput, of a table or an index.
struct capacity_input {
  explicit capacity_input(parameter_reader& parameters);

  /// `owner` is a `table_schema` or an `index_schema`.
  void apply_to(auto& owner) const {
    if (provisioned) owner.provisioned = *provisioned;
    if (on_demand_limit.read_units != 0)
      owner.on_demand_limit.read_units = on_demand_limit.read_units;
    if (on_demand_limit.write_units != 0)
      owner.on_demand_limit.write_units = on_demand_limit.write_units;
  }

  std::optional<throughput> provisioned;
  /// Zero leaves a limit unchanged.
  throughput on_demand_limit;
};

/// The table settings that can be changed at any time.
struct table_settings {
  explicit table_settings(parameter_reader& parameters);

  [[nodiscard]] bool has_any_setting() const;
  /// `is_on_demand` is the billing mode to use if `billing_mode` is empty.
  void apply_to(table_definition& table, bool is_on_demand) const;

  std::string_view billing_mode;
  std::string_view table_class;
  std::optional<bool> deletion_protected;
  capacity_input capacity;
  /// Whether it turns off streams or encryption, which cannot be on.
  bool turns_off_stream;
  bool turns_off_encryption;
};

/// An element of AttributeDefinitions or of a KeySchema.
struct attribute_element {
  std::string_view name;
  std::string_view enum_value;
};

/// For messages: "a, b".
[[nodiscard]] std::string format_names(const std::vector<key_attribute>& attributes);
[[nodiscard]] std::vector<attribute_element> take_attribute_definitions(
    parameter_reader& parameters);
[[nodiscard]] std::vector<attribute_element> take_key_schema(parameter_reader& parameters,
                                                             std::int64_t max_count = 2);

// These take the results of the above, once `parameters` is finished.
[[nodiscard]] std::vector<key_attribute> read_attribute_definitions(
    const std::vector<attribute_element>& elements);
/// Refuses a KeySchema that is wrong whatever the attributes' types.
void check_key_roles(const std::vector<attribute_element>& elements);
[[nodiscard]] key_schema read_key_schema(const std::vector<attribute_element>& elements,
                                         const std::vector<key_attribute>& defined);
/// Refuses a table that can have no local index.
void check_has_sort_key(const table_definition& table);
/// Finishes `parameters`.
[[nodiscard]] index_definition read_index(parameter_reader& parameters, index_role role,
                                          const std::vector<key_attribute>& defined);
/// Refuses indexes that are inconsistent with each other, the table's keys or its billing mode.
void check_indexes(const table_definition& table);

}  // namespace trestle::engine
