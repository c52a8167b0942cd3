#include "records/writing/change_set.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "records/writing/adapt_change.hpp"

namespace trestle::records {
namespace {

using detail::change_op;

/// An operand that does not own its value.
detail::operand make_operand_view(codec::typed_value value) {
  return {&value.type, std::shared_ptr<const void>{std::shared_ptr<void>{}, value.data}};
}

item_steps get_parent_steps(const item_change& change) {
  return item_steps{change.path.steps}.first(change.path.steps.size() - 1);
}

}  // namespace

change_set::change_set(const write_request& request) : request_{request}, type_{request.type} {
  changes_.reserve(request.call.actions.size());
  for (const detail::action& action : request.call.actions) {
    if (action.op == change_op::raw) {
      add_raw(*action.raw);
      continue;
    }
    item_path path{type_, action.path};
    if (action.op == change_op::keep) {
      if (request.call.op != write_op::upsert)
        fail(errc::invalid_argument, "keep() is for upserts");
      kept_fields_[path.root] = true;
      continue;
    }
    mark_changed(path.root);
    const item_change& added =
        changes_.emplace_back(item_change{action.op, std::move(path), action.value});
    if (needs_stored_value(added)) input_fields_[added.path.root] = true;
    is_idempotent_ = is_idempotent_ && added.is_idempotent();
  }
}

void change_set::mark_changed(std::size_t field) {
  if (type_.get_immutable_fields()[field]) {
    fail(errc::invalid_argument,
         "field {}: it is part of the primary key or set by the library, and cannot be changed",
         type_.get_field(field).name);
  }
  changed_fields_[field] = true;
}

void change_set::add_raw(const detail::raw_expression& raw) {
  placeholders names{type_.layout.dialect};
  for (const std::string& attribute : names.get_updated_attributes(names.import_expression(raw))) {
    const auto fields = type_.type.fields;
    const auto found = std::ranges::find(fields, attribute, &codec::field_info::name);
    if (found != fields.end()) {
      mark_changed(static_cast<std::size_t>(found - fields.begin()));
    } else if (type_.layout.is_key_attribute(attribute) ||
               attribute == type_.layout.ttl_attribute) {
      fail(errc::invalid_argument, "a raw change may not write {}, which the library maintains",
           attribute);
    }
  }
  raw_.push_back(&raw);
  is_idempotent_ = false;
}

void change_set::set_field(std::size_t field, const void* value) {
  changed_fields_[field] = true;
  changes_.push_back(
      {change_op::set, {type_, field}, make_operand_view({type_.get_field(field).type(), value})});
}

void change_set::write_to(update_text& update) const {
  for (const item_change& change : changes_) {
    if (!result_ || !rewritten_fields_[change.path.root]) update.add_change(change);
  }
  for (const detail::raw_expression* raw : raw_) update.add_raw_change(*raw);
  for (std::size_t index = 0; result_ && index < type_.type.fields.size(); ++index) {
    if (!rewritten_fields_[index]) continue;
    update.add_change(
        {change_op::set,
         {type_, index},
         make_operand_view(codec::get_field_value(type_.get_field(index), result_.get()))});
  }
}

void change_set::adapt_to(json::value item) {
  std::vector<item_change> adapted;
  for (item_change& change : changes_) {
    const std::size_t root = change.path.root;
    const adaptation done =
        adapt_change(change, find_attribute(item, change.path.steps), type_.layout.dialect);
    if (done != adaptation::none) input_fields_[root] = true;
    if (done != adaptation::dropped) adapted.push_back(std::move(change));
  }
  changes_ = std::move(adapted);
}

/// An older item may lack a field that a path leads through. It is then written whole, starting
/// from the default that a reader sees.
json::document change_set::add_defaults(json::value item) {
  for (const item_change& change : changes_) {
    if (!change.path.is_whole_field() && !find_attribute(item, get_parent_steps(change))) {
      rewritten_fields_[change.path.root] = true;
    }
  }
  if (rewritten_fields_.none()) return {};
  input_fields_ |= rewritten_fields_;
  return type_.encode_item(request_.key, type_.get_values(type_.decode_record(item).get()));
}

change_set::preview change_set::apply_to(json::value item) {
  const json::document complete = add_defaults(item);
  const json::value start = rewritten_fields_.any() ? complete.root() : item;
  adapt_to(start);

  placeholders names{type_.layout.dialect};
  update_text update{names};
  write_to(update);
  preview result{names.apply_update(start, update.get_text()), type_.type.create()};
  try {
    codec::read_fields(type_.type, result.record.get(), result.item.root(), type_.layout.dialect);
  } catch (const error& failure) {
    (void)type_.decode_record(item);  // Throws if the stored item was already invalid.
    fail(errc::invalid_argument, "the update would leave a record that cannot be read: {}",
         failure.cause());
  }
  result_ = result.record;
  return result;
}

}  // namespace trestle::records
