#include "records/writing/write_request.hpp"

#include <utility>

#include "codec/attribute_writer.hpp"
#include "records/expression/condition_text.hpp"

namespace trestle::records {

write_request::write_request(detail::table_ptr table, detail::write_call call,
                             std::shared_ptr<const void> owner)
    : table{std::move(table)},
      type{this->table->entities[call.subject.entity]},
      call{std::move(call)},
      owner{std::move(owner)},
      values{type.get_values(this->call.subject)},
      key{type.encode_key(values)},
      version{this->call.subject.version} {
  if (type.declared.version.empty()) return;
  const write_op op = this->call.op;
  if (op == write_op::put || op == write_op::upsert) {
    const auto given = type.get_value(values, type.declared.version.front()).as<std::int64_t>();
    if (op == write_op::put || given != 0) version = given;
  }
}

refusal write_request::find_refusal(std::optional<json::value> live_item) const {
  if (!live_item && requires_record()) return refusal::missing;
  if (live_item && requires_absence()) return refusal::already_exists;
  if (live_item && version && *version != type.get_version(*live_item)) {
    return refusal::stale_version;
  }
  const auto is_satisfied = [&] { return evaluate_condition(type, *call.condition, live_item); };
  if (call.condition && !type.annotate_errors(is_satisfied)) {
    return !live_item && call.op == write_op::erase ? refusal::missing : refusal::condition_failed;
  }
  return refusal::none;
}

std::optional<write_request> write_request::make_edit_update(json::value live_item) const {
  const std::shared_ptr<void> before = type.decode_record(live_item);
  const std::shared_ptr<void> after = type.decode_record(live_item);
  if (!(*edit)(after.get())) return std::nullopt;
  write_request update = *this;
  update.edit.reset();
  update.requires_unchanged_item = true;
  if (!type.declared.version.empty()) update.version = type.get_version(live_item);
  for (const codec::field_info& field : type.type.fields) {
    const auto encode_field = [&](const std::shared_ptr<void>& record) {
      json::writer out;
      type.annotate_errors([&] {
        codec::write_field(out, field, field.get_address(record.get()), type.layout.dialect);
      });
      return out;
    };
    if (encode_field(before).get_text() == encode_field(after).get_text()) continue;
    update.call.actions.push_back({detail::change_op::set,
                                   {{.member = field.id}},
                                   {&field.type(), {after, field.get_address(after.get())}}});
  }
  return update;
}

bool requires_individual_write(const entity& type, const detail::target& input) {
  const detail::entity_info& declared = type.declared;
  const bool is_put = input.get_key_fields == nullptr;
  return !declared.unique.empty() || !declared.version.empty() ||
         (is_put && !declared.created_at.field.empty());
}

}  // namespace trestle::records
