#include "backends/dynamodb/stores/item_write.hpp"

#include <fmt/format.h>

#include <array>

namespace trestle::dynamodb {

item_write& item_write::set_attribute(std::string_view name, const attribute_value& value) {
  if (action_ == kind::put) {
    attributes_.write_member(name, value);
    return *this;
  }
  set_clause_ += fmt::format("{0} {1} = :{1}", set_clause_.empty() ? "SET" : ",", name);
  return bind_value(fmt::format(":{}", name), value);
}

item_write& item_write::increment_attribute(std::string_view name, std::int64_t amount) {
  add_clause_ += fmt::format("{0} {1} :{1}", add_clause_.empty() ? " ADD" : ",", name);
  return bind_value(fmt::format(":{}", name), amount);
}

item_write& item_write::set_condition(std::string expression) {
  condition_ = std::move(expression);
  return *this;
}

item_write& item_write::bind_value(std::string_view placeholder, const attribute_value& value) {
  placeholders_.write_member(placeholder, value);
  return *this;
}

item_write& item_write::return_item_on_failure() {
  returns_item_on_failure_ = true;
  return *this;
}

item_write& item_write::return_updated_item() {
  returns_updated_item_ = true;
  return *this;
}

protocol::operation item_write::get_operation() const {
  using enum protocol::operation;
  return std::array{put_item, update_item, delete_item}.at(std::to_underlying(action_));
}

void item_write::write_request_members(json::writer& out) const {
  if (action_ == kind::put) {
    key_.write_members(out.begin_object("Item"));
    out.write_fragment(attributes_.get_text()).end_object();
  } else {
    out.write_member("Key", key_);
  }
  if (action_ == kind::update) out.write_member("UpdateExpression", set_clause_ + add_clause_);
  if (!condition_.empty()) out.write_member("ConditionExpression", condition_);
  if (!placeholders_.is_empty()) {
    out.begin_object("ExpressionAttributeValues").write_fragment(placeholders_.get_text());
    out.end_object();
  }
  if (returns_item_on_failure_) out.write_member("ReturnValuesOnConditionCheckFailure", "ALL_OLD");
  if (returns_updated_item_) out.write_member("ReturnValues", "ALL_NEW");
}

std::string item_write::encode_transaction_item(std::string_view table_name) const {
  constexpr std::array<std::string_view, 4> names{"Put", "Update", "Delete", "ConditionCheck"};
  json::writer out;
  out.begin_object().begin_object(names.at(std::to_underlying(action_)));
  write_request_members(out.write_member("TableName", table_name));
  return out.end_object().end_object().take_text();
}

}  // namespace trestle::dynamodb
