#include "records/writing/write_plan.hpp"

#include <fmt/format.h>

#include <memory>
#include <vector>

#include "records/writing/change_set.hpp"
#include "records/writing/write_guard.hpp"
#include "runtime/runtime.hpp"

namespace trestle::records {
namespace {

bool is_unset_time(codec::typed_value time) {
  bool is_unset = false;
  codec::visit_stored_value(time, [&](codec::typed_value stored) {
    is_unset = stored.data == nullptr || stored.as<instant>() == instant{};
  });
  return is_unset;
}

/// Plans checks, and the writes that replace or delete a whole item.
class whole_item_planner {
 public:
  whole_item_planner(const plan_input& input, write_plan& plan)
      : input_{input},
        request_{input.request},
        type_{input.request.type},
        live_item_{input.stored != nullptr ? input.stored->get_live_item() : std::nullopt},
        plan_{plan},
        names_{type_.layout.dialect},
        guard_{input, names_} {}

  bool plan_put(std::vector<const void*> values) {
    type_.check_expiry(values);
    assign_version(values);
    if (needs_snapshot()) return false;
    const timestamp now = request_.table->backend->runtime->get_time();
    const detail::operand updated_at = set_timestamp_field(type_.declared.updated_at, now, values);
    const std::shared_ptr<const void> created_at = assign_creation_time(now, values);
    plan_.body = request_.table->begin_request();
    const std::size_t item_start = plan_.body.write_name("Item").get_text().size();
    type_.write_item(plan_.body, request_.key, values);
    if (input_.computes_item || request_.call.returned_record == returning::current) {
      plan_.item = plan_.body.get_text().substr(item_start);
    }
    return finish_plan(write_action::put, values);
  }

  bool plan_erase() {
    if (!type_.declared.version.empty() && !input_.skips_version_marker &&
        (input_.stored == nullptr || input_.stored->get_stored_item())) {
      plan_.version_marker = version_marker_action::put;
      // A key that holds no record gets no marker.
      if (input_.stored == nullptr) guard_.require_record();
    }
    if (needs_snapshot()) return false;
    plan_.body = request_.table->begin_request(request_.key);
    return finish_plan(write_action::erase, {});
  }

  bool plan_check() {
    plan_.action = write_action::condition_check;
    plan_.body = request_.table->begin_request(request_.key);
    guard_.write_members(plan_.body);
    return true;
  }

 private:
  [[nodiscard]] bool returns_previous() const {
    return request_.call.returned_record == returning::previous;
  }

  [[nodiscard]] bool needs_snapshot() const {
    if (input_.stored != nullptr || request_.requires_absence()) return false;
    return !type_.declared.unique.empty() || (plan_.needs_transaction() && returns_previous());
  }

  void assign_version(std::vector<const void*>& values) {
    if (type_.declared.version.empty()) return;
    values[type_.declared.version.front()] = &plan_.version;
    plan_.version = request_.version.value_or(0) + 1;
    if (plan_.version != 1) return;
    // A record that expires gets no marker, which would outlive it for ever.
    const bool replaces_expired_record =
        input_.stored != nullptr && input_.stored->get_stored_item() && !live_item_;
    if (input_.skips_version_marker || replaces_expired_record || type_.get_expiry(values)) {
      plan_.version = make_time_based_version();
    } else {
      plan_.version_marker = type_.declared.expires.empty() ? version_marker_action::require_absent
                                                            : version_marker_action::put_if_absent;
    }
  }

  /// A stored creation time is kept, and a new record keeps the one that it has, if any. Returns
  /// the owner of the value.
  std::shared_ptr<const void> assign_creation_time(timestamp now,
                                                   std::vector<const void*>& values) {
    const detail::timestamp_field_info& declared = type_.declared.created_at;
    if (declared.field.empty()) return {};
    const std::size_t field = declared.field.front();
    std::shared_ptr<const void> owner;
    if (live_item_) {
      owner = type_.decode_record(*live_item_, make_field_set(declared.field));
      const codec::typed_value stored = codec::get_field_value(type_.get_field(field), owner.get());
      if (!is_unset_time(stored)) values[field] = stored.data;
    }
    if (is_unset_time(type_.get_value(values, field))) {
      owner = set_timestamp_field(declared, now, values).data;
    }
    if (input_.stored != nullptr) {
      guard_.require_unchanged(make_field_set(declared.field));
    } else if (!request_.requires_absence()) {
      const std::string name = names_.add_name(type_.get_field(field).name);
      guard_.add_condition(fmt::format("(attribute_not_exists({0}) OR {0} = {1})", name,
                                       names_.add_value(type_.get_value(values, field))));
    }
    return owner;
  }

  bool finish_plan(write_action action, field_values new_values) {
    plan_.action = action;
    if (!type_.declared.unique.empty()) {
      plan_.claims = compute_claim_changes(type_, live_item_, new_values);
      if (live_item_) guard_.require_record();
      guard_.require_unchanged(get_claim_fields(type_));
    }
    if (plan_.needs_transaction() && returns_previous()) guard_.require_unchanged_item();
    // Otherwise a second attempt would see the first one's write, and return a wrong result.
    const write_op op = request_.call.op;
    plan_.is_idempotent = (op == write_op::put || op == write_op::erase) &&
                          !request_.call.condition && !request_.version && !returns_previous();
    guard_.write_members(plan_.body);
    return true;
  }

  const plan_input& input_;
  const write_request& request_;
  const entity& type_;
  std::optional<json::value> live_item_;
  write_plan& plan_;
  placeholders names_;
  write_guard guard_;
};

/// The record of an upsert is new, so its changes apply to the record that the caller passed.
bool plan_creation(const plan_input& input, write_plan& plan) {
  const write_request& request = input.request;
  const change_set::preview changed =
      change_set{request}.apply_to(request.type.encode_item(request.key, request.values).root());
  return whole_item_planner{input, plan}.plan_put(request.type.get_values(changed.record.get()));
}

}  // namespace

detail::operand set_timestamp_field(const detail::timestamp_field_info& declared, timestamp now,
                                    std::span<const void*> values) {
  if (declared.field.empty()) return {};
  detail::operand value = declared.make(now);
  values[declared.field.front()] = value.data.get();
  return value;
}

bool plan_write(const plan_input& input, write_plan& plan) {
  plan = write_plan{};
  return input.request.type.annotate_errors([&] {
    switch (input.request.call.op) {
      case write_op::put:
      case write_op::insert: return whole_item_planner{input, plan}.plan_put(input.request.values);
      case write_op::erase: return whole_item_planner{input, plan}.plan_erase();
      case write_op::check:
      case write_op::check_absent: return whole_item_planner{input, plan}.plan_check();
      case write_op::upsert:
        if (input.stored != nullptr && !input.stored->get_live_item()) {
          return plan_creation(input, plan);
        }
        [[fallthrough]];
      default: return plan_update(input, plan);
    }
  });
}

}  // namespace trestle::records
