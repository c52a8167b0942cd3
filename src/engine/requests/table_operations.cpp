#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "engine/maintenance.hpp"
#include "engine/requests/command.hpp"
#include "engine/requests/table_command.hpp"
#include "engine/requests/table_parameters.hpp"
#include "engine/tables/definition_codec.hpp"
#include "protocol/requests.hpp"

namespace trestle::engine {
namespace {

/// A command that calls `function`, and alters `altered_table` unless that is empty.
template <class Function>
command_ptr make_command(Function function, std::string_view altered_table = {}) {
  class function_command final : public command {
   public:
    function_command(Function&& body, std::string_view table)
        : function_{std::move(body)}, table_{table} {}
    ports::item_reply execute(request_context& context) const override {
      return function_(context);
    }
    [[nodiscard]] std::string_view get_altered_table() const override { return table_; }

   private:
    Function function_;
    std::string_view table_;
  };
  return std::make_unique<function_command>(std::move(function), altered_table);
}

std::string_view take_last_table_name(parameter_reader& parameters) {
  const std::string_view name = take_required_table_name(parameters);
  parameters.finish();
  return name;
}

std::vector<parameter_reader> take_indexes(parameter_reader& parameters, std::string_view name) {
  std::vector<parameter_reader> indexes = parameters.take_objects(name);
  if (indexes.empty() && parameters.has_member(name)) refuse_parameter("List of {} is empty", name);
  return indexes;
}

void check_definitions_used(const table_definition& table,
                            const std::vector<key_attribute>& defined) {
  const std::vector<key_attribute> used = table.get_key_attributes();
  if (used.size() == defined.size()) return;
  if (table.indexes.empty()) {
    refuse_parameter(
        "Number of attributes in KeySchema does not exactly match number of attributes defined in "
        "AttributeDefinitions");
  }
  refuse_parameter(
      "Some AttributeDefinitions are not used. AttributeDefinitions: [{}], keys used: [{}]",
      format_names(defined), format_names(used));
}

/// Returns the definition without its times.
table_definition read_new_table(parameter_reader& parameters) {
  table_definition table{.name = std::string{take_required_table_name(parameters)},
                         .space = generate_space()};
  parameters.require_member("AttributeDefinitions");
  const auto definitions = take_attribute_definitions(parameters);
  const auto keys = take_key_schema(parameters);
  auto local_indexes = take_indexes(parameters, "LocalSecondaryIndexes");
  auto global_indexes = take_indexes(parameters, "GlobalSecondaryIndexes");
  if (!parameters.take_list("Tags").empty()) refuse("Tags are not supported; leave out Tags");
  const table_settings settings{parameters};
  parameters.finish();

  if (keys.size() > definitions.size()) {
    refuse("Invalid KeySchema: Some index key attribute have no definition");
  }
  check_key_roles(keys);
  const std::vector<key_attribute> defined = read_attribute_definitions(definitions);
  table.schema.keys = read_key_schema(keys, defined);
  settings.apply_to(table, false);
  if (!local_indexes.empty()) check_has_sort_key(table);
  for (parameter_reader& index : local_indexes) {
    table.indexes.push_back(read_index(index, index_role::local, defined));
  }
  for (parameter_reader& index : global_indexes) {
    table.indexes.push_back(read_index(index, index_role::global, defined));
  }
  check_indexes(table);
  check_definitions_used(table, defined);
  return table;
}

void set_time_to_live(table_definition& table, bool is_enabled, std::string_view attribute) {
  const index_definition* const current = table.find_first_index(index_role::expiry);
  if (current != nullptr && get_partition_key(current->keys).name != attribute) {
    refuse("TimeToLive is active on a different AttributeName: current AttributeName is {}",
           get_partition_key(current->keys).name);
  }
  if (is_enabled == (current != nullptr)) {
    refuse("TimeToLive is already {}", is_enabled ? "enabled" : "disabled");
  }
  if (is_enabled) {
    table.indexes.emplace_back(make_expiry_index(attribute, generate_space())).fill_from.emplace();
    return;
  }
  for (index_definition& index : table.indexes) {
    if (index.is_expiry) index.mark_deleting();
  }
}

}  // namespace

command_ptr parse_create_table(parameter_reader& parameters) {
  return make_command([requested = read_new_table(parameters)](request_context& context) {
    table_definition table = requested;
    table.creation_time = context.get_time();
    if (table.schema.is_on_demand()) table.history.last_switch_to_on_demand = context.get_time();
    if (!context.get_rows().add_definition(table.name, encode_definition(table))) {
      // An abandoned deletion may be what holds the name.
      context.get_catalog().enable_maintenance(table.name);
      return protocol::make_error_reply(error_code::resource_in_use,
                                        "Table already exists: " + table.name);
    }
    return make_description_reply("TableDescription", table, table_transition::creating, context);
  });
}

command_ptr parse_describe_table(parameter_reader& parameters) {
  return make_command([name = take_last_table_name(parameters)](request_context& context) {
    const table_ptr table = context.load_definition(name);
    if (!table) return make_not_found_reply(name);
    return make_description_reply("Table", *table, table_transition::none, context);
  });
}

command_ptr parse_delete_table(parameter_reader& parameters) {
  const std::string_view name = take_last_table_name(parameters);
  const auto delete_table = [name](request_context& context) {
    const table_ptr current = context.load_definition(name);
    if (!current) return make_not_found_reply(name);
    if (current->schema.deletion_protection) {
      refuse(
          "Resource cannot be deleted as it is currently protected against deletion. Disable "
          "deletion protection first.");
    }
    table_definition table = *current;
    table.is_deleting = true;
    ports::item_reply reply =
        make_description_reply("TableDescription", table, table_transition::none, context);
    std::ranges::for_each(table.indexes, &index_definition::mark_deleting);
    advance_and_save(std::move(table), context.get_catalog(), context.get_rows());
    return reply;
  };
  return make_command(delete_table, name);
}

command_ptr parse_list_tables(parameter_reader& parameters) {
  constexpr std::int64_t max_name_count = 100;
  const std::string_view after = parameters.take_resource_name("ExclusiveStartTableName");
  const auto limit = static_cast<std::size_t>(
      parameters.take_integer("Limit", 1, max_name_count).value_or(max_name_count));
  parameters.finish();
  return make_command([after, limit](request_context& context) {
    std::vector<std::string> names = context.get_rows().list_table_names(after, limit + 1);
    std::optional<std::string_view> last_name;
    if (names.size() > limit) {
      names.resize(limit);
      last_name = names.back();
    }
    return make_reply("TableNames", names, "LastEvaluatedTableName", last_name);
  });
}

command_ptr parse_update_time_to_live(parameter_reader& parameters) {
  auto specification = parameters.take_object(parameters.require_member("TimeToLiveSpecification"));
  const std::string_view name = take_last_table_name(parameters);
  const bool is_enabled =
      specification->take_boolean(specification->require_member("Enabled")).value_or(false);
  const std::string_view attribute = specification->take_string(
      specification->require_member("AttributeName"), 1, max_key_name_size);
  specification->finish();
  const auto update_time_to_live = [name, is_enabled, attribute](request_context& context) {
    table_definition table = load_alterable_table(name, context);
    set_time_to_live(table, is_enabled, attribute);
    advance_and_save(std::move(table), context.get_catalog(), context.get_rows());
    return make_reply("TimeToLiveSpecification",
                      json::object("Enabled", is_enabled, "AttributeName", attribute));
  };
  return make_command(update_time_to_live, name);
}

command_ptr parse_describe_time_to_live(parameter_reader& parameters) {
  return make_command([name = take_last_table_name(parameters)](request_context& context) {
    const table_ptr table = context.load_definition(name);
    if (!table) return make_not_found_reply(name);
    std::optional<std::string_view> attribute;
    if (const index_definition* const expiry = table->find_first_index(index_role::expiry)) {
      attribute = get_partition_key(expiry->keys).name;
    }
    return make_reply("TimeToLiveDescription",
                      json::object("TimeToLiveStatus", attribute ? "ENABLED" : "DISABLED",
                                   "AttributeName", attribute));
  });
}

}  // namespace trestle::engine
