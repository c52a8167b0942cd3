#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "engine/maintenance.hpp"
#include "engine/requests/command.hpp"
#include "engine/requests/table_command.hpp"
#include "engine/requests/table_parameters.hpp"

namespace trestle::engine {
namespace {

class update_table final : public command {
 public:
  explicit update_table(parameter_reader& parameters)
      : name_{take_required_table_name(parameters)}, settings_{parameters} {
    const auto definitions = take_attribute_definitions(parameters);
    auto updates = parameters.take_objects("GlobalSecondaryIndexUpdates");
    parameters.finish();
    if (!settings_.has_any_setting() && updates.empty()) {
      refuse(
          "At least one of ProvisionedThroughput, BillingMode, UpdateStreamEnabled, "
          "GlobalSecondaryIndexUpdates or SSESpecification or ReplicaUpdates is required");
    }
    defined_ = read_attribute_definitions(definitions);
    for (parameter_reader& update : updates) add_index_update(update);
  }

  ports::item_reply execute(request_context& context) const override {
    table_definition table = load_alterable_table(name_, context);
    check_settings(table);
    const throughput previous = table.schema.provisioned;
    settings_.apply_to(table, table.schema.is_on_demand());
    record_capacity_change(table, previous, context);
    for (const auto& [name, capacity] : capacity_updates_) {
      index_definition& index = get_global_index(table, name);
      check_changed(capacity, index.provisioned, fmt::format("index {}", name));
      capacity.apply_to(index);
    }
    if (created_index_) add_index(table);
    check_indexes(table);
    if (!deleted_index_.empty()) {
      if (has_deleting_index(table)) refuse_second_index();
      get_global_index(table, deleted_index_).mark_deleting();
    }
    const bool is_asynchronous = created_index_ || !deleted_index_.empty() ||
                                 settings_.capacity.provisioned || !settings_.billing_mode.empty();
    ports::item_reply reply = make_description_reply(
        "TableDescription", table,
        is_asynchronous ? table_transition::updating : table_transition::none, context);
    // A small table's change completes in this transaction.
    advance_and_save(std::move(table), context.get_catalog(), context.get_rows());
    return reply;
  }

  [[nodiscard]] std::string_view get_altered_table() const override { return name_; }

 private:
  [[noreturn]] static void refuse_second_index() {
    throw refusal{error_code::limit_exceeded,
                  "Subscriber limit exceeded: Only 1 online index can be created or deleted "
                  "simultaneously per table"};
  }

  static bool has_deleting_index(const table_definition& table) {
    return std::ranges::any_of(table.indexes, [](const index_definition& index) {
      return index.is_deleting() && !index.is_expiry;
    });
  }

  static void record_capacity_change(table_definition& table, throughput previous,
                                     request_context& context) {
    const throughput current = table.schema.provisioned;
    capacity_history& history = table.history;
    if (previous == throughput{} || current == previous) return;
    const std::int64_t now = context.get_time();
    if (table.schema.is_on_demand()) {
      history.last_switch_to_on_demand = now;
      return;
    }
    if (current.read_units > previous.read_units || current.write_units > previous.write_units) {
      history.last_increase = now;
    }
    if (current.read_units < previous.read_units || current.write_units < previous.write_units) {
      history.decrease_count = history.get_decrease_count_on_day_of(now) + 1;
      history.last_decrease = now;
    }
  }

  static index_definition& get_global_index(table_definition& table, std::string_view name) {
    for (index_definition& index : table.indexes) {
      if (index.get_role() == index_role::global && index.name == name) return index;
    }
    throw refusal{
        error_code::resource_not_found,
        fmt::format("Requested resource not found: Index {} for table {}", name, table.name)};
  }

  /// `owner` is "table" or "index NAME".
  static void check_changed(const capacity_input& requested, throughput current,
                            std::string_view owner) {
    if (requested.provisioned != current) return;
    refuse(
        "The provisioned throughput for the {2} will not change. The requested value equals the "
        "current value. Current ReadCapacityUnits provisioned for the {2}: {0}. Requested "
        "ReadCapacityUnits: {0}. Current WriteCapacityUnits provisioned for the {2}: {1}. "
        "Requested WriteCapacityUnits: {1}. Refer to the Amazon DynamoDB Developer Guide for "
        "current limits and how to request higher limits.",
        current.read_units, current.write_units, owner);
  }

  void record_changed_index(parameter_reader& action) {
    const auto name = action.take_member("IndexName");
    if (!name || changed_indexes_.insert(name->string()).second) return;
    refuse_parameter(
        "Only one global secondary index update per index is allowed simultaneously. Index: {}",
        name->string());
  }

  void add_index_update(parameter_reader& update) {
    auto creation = update.take_object("Create");
    auto capacity_update = update.take_object("Update");
    auto deletion = update.take_object("Delete");
    update.finish();
    if (!creation && !capacity_update && !deletion) {
      refuse_parameter(
          "One of GlobalSecondaryIndexUpdate.Update, GlobalSecondaryIndexUpdate.Create, "
          "GlobalSecondaryIndexUpdate.Delete must not be null");
    }
    for (auto* const action : {&creation, &capacity_update, &deletion}) {
      if (*action) record_changed_index(**action);
    }
    if ((creation && deletion) ||
        ((creation || deletion) && (created_index_ || !deleted_index_.empty()))) {
      refuse_second_index();
    }
    if (creation) created_index_ = read_index(*creation, index_role::global, defined_);
    if (deletion) {
      deleted_index_ = deletion->take_resource_name(deletion->require_member("IndexName"));
      deletion->finish();
    }
    if (capacity_update) {
      if (!capacity_update->has_member("OnDemandThroughput"))
        capacity_update->require_member("ProvisionedThroughput");
      capacity_updates_.emplace_back(
          capacity_update->take_resource_name(capacity_update->require_member("IndexName")),
          capacity_input{*capacity_update});
      capacity_update->finish();
    }
  }

  void check_settings(const table_definition& table) const {
    if (settings_.billing_mode == "PROVISIONED" && !settings_.capacity.provisioned) {
      refuse_parameter("ProvisionedThroughput must be specified when BillingMode is PROVISIONED");
    }
    if (settings_.turns_off_stream) refuse("Table has no stream to disable");
    if (settings_.billing_mode != "PAY_PER_REQUEST") {
      check_changed(settings_.capacity, table.schema.provisioned, "table");
    }
  }

  void add_index(table_definition& table) const {
    if (table.find_index(created_index_->name) != nullptr) {
      refuse("Attempting to create an index which already exists");
    }
    for (const index_definition& index : table.indexes) {
      if (index.get_role() == index_role::global && index.fill_from) refuse_second_index();
    }
    if (has_deleting_index(table)) refuse_second_index();
    for (const key_attribute& existing : table.get_key_attributes()) {
      for (const key_attribute& part : get_key_parts(created_index_->keys)) {
        if (part.name == existing.name && part.type != existing.type) {
          refuse_parameter("Cannot change the type of the key attribute {}", part.name);
        }
      }
    }
    table.indexes.emplace_back(*created_index_).fill_from.emplace();
  }

  std::string_view name_;
  table_settings settings_;
  std::vector<key_attribute> defined_;
  std::optional<index_definition> created_index_;
  std::string_view deleted_index_;
  std::set<std::string_view> changed_indexes_;
  std::vector<std::pair<std::string_view, capacity_input>> capacity_updates_;
};

}  // namespace

command_ptr parse_update_table(parameter_reader& parameters) {
  return std::make_unique<update_table>(parameters);
}

}  // namespace trestle::engine
