#include "records/writing/write_guard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "records/expression/condition_text.hpp"
#include "records/writing/marker_item.hpp"

namespace trestle::records {

write_guard::write_guard(const plan_input& input, placeholders& names)
    : input_{input},
      type_{input.request.type},
      names_{names},
      is_absent_{input.stored != nullptr && !input.stored->get_live_item()} {
  const write_request& request = input.request;
  if (is_absent_ && input.stored->get_stored_item()) {
    const std::string_view expiry = type_.get_field(type_.declared.expires.front()).name;
    add_condition(fmt::format("({} OR {})", format_absence_condition(type_.layout),
                              format_unchanged_condition(expiry)));
  } else if (is_absent_ || request.requires_absence()) {
    add_condition(format_absence_condition(type_.layout));
  } else {
    if (request.requires_record()) require_record();
    if (request.version) require_version(*request.version);
    if (request.call.condition) {
      add_condition(format_condition(type_, *request.call.condition, condition_use::write, names));
    }
  }
}

void write_guard::add_condition(std::string_view condition) {
  if (!condition.empty()) add_to_list(text_, " AND ", condition);
}

void write_guard::require_record() {
  if (std::exchange(requires_record_, true)) return;
  add_to_list(text_, " AND ", "attribute_exists(");
  text_.append(type_.layout.partition_attribute) += ')';
}

void write_guard::require_version(std::int64_t version) {
  const std::string name = names_.add_name(type_.get_field(type_.declared.version.front()).name);
  const std::string equality = name + " = " + names_.add_number(std::to_string(version));
  add_condition(version != 0 ? equality
                             : fmt::format("(attribute_not_exists({}) OR {})", name, equality));
}

std::string write_guard::format_unchanged_condition(std::string_view attribute) {
  const auto value = input_.stored->get_stored_item()->find(attribute);
  const std::string name = names_.add_name(attribute);
  return value ? name + " = " + names_.add_encoded(value->text())
               : "attribute_not_exists(" + name + ')';
}

void write_guard::require_unchanged(const field_set& fields) {
  if (input_.stored == nullptr || is_absent_) return;
  const field_set new_fields = fields & ~unchanged_fields_ & ~type_.get_primary_key().fields;
  for (std::size_t index = 0; index < type_.type.fields.size(); ++index) {
    if (new_fields[index]) add_condition(format_unchanged_condition(type_.get_field(index).name));
  }
  unchanged_fields_ |= fields;
}

void write_guard::require_unchanged_item() {
  if (input_.stored == nullptr || is_absent_) return;
  require_record();
  // The version alone misses writers that do not increment it, but a comparison of more fields than
  // this would exceed DynamoDB's limit on an expression.
  constexpr std::size_t max_compared_field_count = 120;
  const auto fields = type_.type.fields;
  if (fields.size() > max_compared_field_count && !type_.declared.version.empty()) {
    return require_unchanged(make_field_set(type_.declared.version));
  }
  require_unchanged(all_fields);
  for (const auto [name, value] : input_.stored->get_stored_item()->members()) {
    if (!std::ranges::contains(fields, name, &codec::field_info::name) &&
        !type_.layout.is_key_attribute(name)) {
      add_condition(format_unchanged_condition(name));
    }
  }
}

void write_guard::require_not_expired() {
  const field_list expires = type_.declared.expires;
  if (expires.empty() || is_absent_ || input_.request.requires_absence()) return;
  if (input_.stored != nullptr) return require_unchanged(make_field_set(expires));
  // The TTL attribute is rounded up, so a record in its last second is checked from a snapshot.
  const instant now = input_.request.table->get_database_time(input_.context);
  const std::int64_t next_second = now.seconds.time_since_epoch().count() + 1;
  const std::string field = names_.add_name(type_.get_field(expires.front()).name);
  const std::string ttl = names_.add_name(type_.layout.ttl_attribute);
  add_condition(fmt::format("(attribute_not_exists({}) OR {} > {})", field, ttl,
                            names_.add_number(std::to_string(next_second))));
}

void write_guard::write_members(json::writer& body) {
  if (!text_.empty()) {
    require_not_expired();
    write_condition(body, text_);
  }
  names_.write_members(body);
}

}  // namespace trestle::records
