#include "engine/requests/write_action.hpp"

#include <algorithm>
#include <utility>

#include "engine/items/key_checks.hpp"
#include "engine/items/key_encoder.hpp"
#include "protocol/expressions/item_size.hpp"
#include "protocol/expressions/value_json.hpp"

namespace trestle::engine {
namespace {

void check_keys_not_updated(const table_definition& table, const expressions::update& update) {
  for (const expressions::path& target : update.get_targets()) {
    if (has_key_attribute(table.schema.keys, target.front().name)) {
      refuse_schema_mismatch("Cannot update attribute {}. This attribute is part of the key",
                             target.front().name);
    }
  }
}

[[noreturn]] void refuse_item_size() { refuse("Item size has exceeded the maximum allowed size"); }

/// The size limit applies to an item together with its entry in any one local index.
bool is_within_size_limit(const table_definition& table, const value& item, std::size_t size) {
  if (2 * size <= expressions::max_item_size) return true;
  return size <= expressions::max_item_size &&
         std::ranges::none_of(table.indexes, [&](const index_definition& index) {
           return index.get_role() == index_role::local &&
                  key_encoder{table, &index}.has_valid_keys(item) &&
                  size + get_item_size(table.project_item(index, item)) >
                      expressions::max_item_size;
         });
}

}  // namespace

write_action::write_action(write_kind action, parameter_reader& parameters)
    : action_{action}, table_{parameters.take_table_name()} {
  const auto item_or_key = take_item_or_key(parameters);
  returns_item_on_failure_ =
      parameters.take_enum("ReturnValuesOnConditionCheckFailure", {"ALL_OLD", "NONE"}) == "ALL_OLD";
  parameters.finish();
  read_item_or_key(*item_or_key);
  expressions_ = action == write_kind::update
                     ? expression_set{parameters, {"UpdateExpression", "ConditionExpression"}}
                     : expression_set{parameters, {"ConditionExpression"}};
}

write_action::write_action(write_kind action, parameter_reader& parameters, std::string_view table)
    : action_{action}, table_{table}, is_in_batch_{true} {
  const auto item_or_key = take_item_or_key(parameters);
  parameters.finish();
  read_item_or_key(*item_or_key);
}

std::optional<json::value> write_action::take_item_or_key(parameter_reader& parameters) const {
  return parameters.take_member(
      parameters.require_member(action_ == write_kind::put ? "Item" : "Key"));
}

void write_action::read_item_or_key(json::value source) {
  item_or_key_ = expressions::read_item(source);
  size_ = get_item_size(item_or_key_);
  if (size_ > expressions::max_item_size) refuse_item_size();
}

item_change write_action::prepare_change(request_context& context) const {
  table_ptr table = context.get_table(table_);
  if (is_in_batch_) check_key_types(table->schema.keys, item_or_key_);
  (action_ == write_kind::put ? check_item_keys : check_key)(*table, item_or_key_);
  if (action_ == write_kind::put && !is_within_size_limit(*table, item_or_key_, size_))
    refuse_item_size();
  if (get_update()) check_keys_not_updated(*table, *get_update());
  std::string key = key_encoder{*table}.encode_key(item_or_key_);
  const value* const partition_key = item_or_key_.find(get_partition_key(table->schema.keys).name);
  return {.table = std::move(table), .key = std::move(key), .partition_key = partition_key};
}

bool write_action::evaluate(item_change& target) const {
  const value absent;
  const value& current = target.before ? target.before->item : absent;
  if (expressions_.condition && !expressions_.condition->is_satisfied_by(current)) return false;
  switch (action_) {
    case write_kind::put: target.store_item(item_or_key_, size_); break;
    case write_kind::update: apply_update(target); break;
    case write_kind::erase: target.erase_item(); break;
    case write_kind::check: break;
  }
  return true;
}

void write_action::apply_update(item_change& target) const {
  const value& current = target.before ? target.before->item : item_or_key_;
  value updated = get_update() ? get_update()->apply(current) : current;
  const std::size_t size = get_item_size(updated);
  if (!is_within_size_limit(*target.table, updated, size)) {
    refuse("Item size to update has exceeded the maximum allowed size");
  }
  const value absent;
  check_updated_keys(*target.table, target.before ? current : absent, updated);
  target.store_item(std::move(updated), size);
}

std::string_view write_action::get_item_on_failure(const item_change& target) const {
  if (!returns_item_on_failure_ || !target.before) return {};
  return target.before->json;
}

}  // namespace trestle::engine
