#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "records/writing/change_set.hpp"
#include "records/writing/write_guard.hpp"
#include "records/writing/write_plan.hpp"
#include "runtime/runtime.hpp"

// An update writes the caller's changes and every attribute that is derived from them: index keys,
// the TTL and claims. Inputs that the caller did not give come from a snapshot, and the write is
// conditional on their being unchanged.
namespace trestle::records {
namespace {

enum class index_update : std::uint8_t {
  none,
  remove,
  write_both,
  write_partition,
  write_sort,
  needs_snapshot,
};

class update_planner {
 public:
  update_planner(const plan_input& input, write_plan& plan)
      : input_{input},
        request_{input.request},
        type_{input.request.type},
        live_item_{input.stored != nullptr ? input.stored->get_live_item() : std::nullopt},
        plan_{plan},
        changes_{input.request},
        values_(input.request.values.size()),
        names_{type_.layout.dialect},
        update_{names_},
        guard_{input, names_} {
    if (request_.call.op == write_op::upsert) set_unchanged_fields();
    collect_given_values();
  }

  bool make_plan() {
    if (!live_item_ && needs_snapshot()) return false;
    if (!can_create()) guard_.require_record();
    if (live_item_) complete_values();
    if (changes_expiry() && !is_reindex()) type_.check_expiry(values_);
    changes_.write_to(update_);
    write_managed_fields();
    for (const entity_key& index : type_.get_secondary_keys()) write_index_keys(index);
    write_ttl();
    if (is_reindex()) remove_undeclared_attributes();
    plan_claims();
    for (const item_change& change : changes_.get_changes()) {
      guard_.add_condition(format_overflow_guard(change, names_));
    }
    finish_plan();
    return true;
  }

 private:
  [[nodiscard]] bool is_reindex() const { return request_.call.op == write_op::reindex; }

  /// Whether one unconditional update is correct for a new record as well as an existing one.
  [[nodiscard]] bool can_create() const {
    const detail::entity_info& declared = type_.declared;
    return request_.call.op == write_op::upsert && !live_item_ && request_.call.actions.empty() &&
           !request_.call.condition && declared.version.empty() && declared.expires.empty() &&
           declared.created_at.field.empty();
  }

  /// An upsert sets each field that no change names.
  void set_unchanged_fields() {
    field_set skipped =
        changes_.get_changed_fields() | changes_.get_kept_fields() | type_.get_immutable_fields();
    if (can_create()) skipped &= ~type_.get_primary_key().fields;
    for (std::size_t index = 0; index < values_.size(); ++index) {
      if (!skipped[index]) changes_.set_field(index, request_.values[index]);
    }
  }

  void collect_given_values() {
    for (std::size_t index = 0; index < values_.size(); ++index) {
      if (type_.get_primary_key().fields[index]) values_[index] = request_.values[index];
    }
    for (const item_change& change : changes_.get_changes()) {
      if (change.op == detail::change_op::set && change.path.is_whole_field()) {
        values_[change.path.root] = change.value.data.get();
      }
    }
    const detail::entity_info& declared = type_.declared;
    if (is_reindex()) {
      changed_fields_ = all_fields;
    } else {
      changed_fields_ = changes_.get_changed_fields() | make_field_set(declared.updated_at.field) |
                        make_field_set(declared.version);
      updated_at_ = set_timestamp_field(declared.updated_at,
                                        request_.table->backend->runtime->get_time(), values_);
      if (request_.version) set_version(*request_.version + 1);
    }
    for (std::size_t index = 0; index < values_.size(); ++index) {
      given_fields_[index] = values_[index] != nullptr;
    }
  }

  void set_version(std::int64_t version) {
    plan_.version = version;
    values_[type_.declared.version.front()] = &plan_.version;
  }

  [[nodiscard]] bool is_given(const field_set& fields) const {
    return (fields & ~given_fields_).none();
  }
  [[nodiscard]] bool is_changed(const field_set& fields) const {
    return (fields & changed_fields_).any();
  }
  [[nodiscard]] bool changes_expiry() const {
    return is_changed(make_field_set(type_.declared.expires));
  }

  [[nodiscard]] index_update choose_index_update(const entity_key& index) const {
    if (!is_changed(index.fields) && !can_create() && !is_reindex()) return index_update::none;
    if (index.excludes_record(values_)) return index_update::remove;
    if (live_item_ || is_given(index.fields)) return index_update::write_both;
    if (index.declared.index.kind == index_kind::global && index.declared.test == nullptr) {
      if (!is_changed(index.sort_fields) && is_given(index.partition_fields)) {
        return index_update::write_partition;
      }
      if (!is_changed(index.partition_fields) && is_given(index.sort_fields)) {
        return index_update::write_sort;
      }
    }
    return index_update::needs_snapshot;
  }

  /// A transaction's reply does not return the new version.
  [[nodiscard]] bool needs_stored_version() const {
    return input_.route == write_route::transaction && !type_.declared.version.empty() &&
           !request_.version;
  }

  [[nodiscard]] bool needs_snapshot() const {
    const auto has_unknown_keys = [&](const entity_key& index) {
      return choose_index_update(index) == index_update::needs_snapshot;
    };
    return changes_.needs_preview() || is_changed(get_claim_fields(type_)) ||
           needs_stored_version() ||
           (changes_expiry() && !is_given(make_field_set(type_.declared.expires))) ||
           std::ranges::any_of(type_.get_secondary_keys(), has_unknown_keys);
  }

  void complete_values() {
    preview_ = changes_.apply_to(*live_item_);
    const std::vector<const void*> previewed = type_.get_values(preview_.record.get());
    for (std::size_t index = 0; index < values_.size(); ++index) {
      if (!given_fields_[index]) values_[index] = previewed[index];
    }
    if (!type_.declared.version.empty() && !is_reindex()) {
      set_version(type_.get_version(*live_item_) + 1);
      if (needs_stored_version()) guard_.require_unchanged(make_field_set(type_.declared.version));
    }
    guard_.require_unchanged(changes_.get_input_fields());
  }

  /// Call it for the fields from which an attribute is derived.
  void depend_on_fields(const field_set& fields) {
    // A raw change may compute its result from any attribute.
    if (changes_.has_raw_change()) depends_on_whole_item_ = true;
    guard_.require_unchanged(fields & ~given_fields_);
  }

  void write_managed_fields() {
    if (is_reindex()) return;
    for (const std::size_t field : type_.declared.updated_at.field) {
      update_.add_change({detail::change_op::set, {type_, field}, updated_at_});
    }
    for (const std::size_t field : type_.declared.version) {
      update_.increment_attribute(type_.get_field(field).name);
    }
  }

  /// Sets an attribute of type `tag`, or removes it. A reindex skips one that is already correct.
  void write_derived_attribute(std::string_view attribute, std::string_view tag,
                               const std::optional<std::string>& value) {
    if (is_reindex()) {
      const auto stored = live_item_->find(attribute);
      const auto content = stored ? stored->find(tag) : std::nullopt;
      if (value ? content && content->string() == *value : !stored) return;
    }
    if (value) {
      update_.set_attribute(attribute, json::encode(json::object(tag, *value)));
    } else {
      update_.remove_attribute(attribute);
    }
  }

  void write_index_keys(const entity_key& index) {
    const index_update update = choose_index_update(index);
    if (update == index_update::none) return;
    depend_on_fields(index.fields);
    const auto write_key_attribute = [&](const std::string& attribute, index_update skipped_by,
                                         auto encode_key) {
      if (update == skipped_by) {
        // The unchanged attribute is correct if it exists. If not, the record is not in the index.
        guard_.add_condition("attribute_exists(" + attribute + ')');
      } else {
        write_derived_attribute(
            attribute, "S",
            update == index_update::remove ? std::nullopt : std::optional{encode_key()});
      }
    };
    if (index.declared.index.kind == index_kind::global) {
      write_key_attribute(index.partition_attribute, index_update::write_sort,
                          [&] { return index.codec->encode_partition_key(values_); });
    }
    write_key_attribute(index.sort_attribute, index_update::write_partition,
                        [&] { return index.codec->encode_sort_key(values_); });
  }

  void write_ttl() {
    if (!changes_expiry() || !type_.has_derived_ttl()) return;
    depend_on_fields(make_field_set(type_.declared.expires));
    const auto format_ttl = [](instant expiry) { return std::to_string(compute_ttl(expiry)); };
    write_derived_attribute(type_.layout.ttl_attribute, "N",
                            type_.get_expiry(values_).transform(format_ttl));
  }

  /// Removes the keys and TTL of an earlier declaration. In a shared table they may be Java's.
  void remove_undeclared_attributes() {
    if (type_.layout.dialect == codec::format_dialect::java) return;
    for (const auto [name, value] : live_item_->members()) {
      const auto uses_attribute = [attribute = name](const entity_key& key) {
        return key.partition_attribute == attribute || key.sort_attribute == attribute;
      };
      const bool is_undeclared =
          name == type_.layout.ttl_attribute
              ? type_.declared.expires.empty()
              : type_.layout.is_key_attribute(name) && !uses_attribute(type_.get_primary_key()) &&
                    std::ranges::none_of(type_.get_secondary_keys(), uses_attribute);
      if (is_undeclared) update_.remove_attribute(name);
    }
  }

  void plan_claims() {
    const field_set fields = get_claim_fields(type_);
    if (!is_changed(fields) || request_.skip_claims) return;
    plan_.claims = compute_claim_changes(type_, is_reindex() ? std::nullopt : live_item_, values_);
    depend_on_fields(fields);
    guard_.require_unchanged(fields);
    if (plan_.needs_transaction() && request_.call.returned_record != returning::nothing) {
      depends_on_whole_item_ = true;
    }
  }

  void finish_plan() {
    if (depends_on_whole_item_ || request_.requires_unchanged_item) guard_.require_unchanged_item();
    const std::string expression = update_.get_text();
    const returning returned_record = request_.call.returned_record;
    const bool is_transactional =
        input_.route == write_route::transaction || plan_.needs_transaction();
    // The reply to a single request returns the new item, if the caller has asked for it.
    if (live_item_ &&
        (returned_record == returning::current ? is_transactional : input_.computes_item)) {
      plan_.item = names_.apply_update(*live_item_, expression).root().text();
    }
    plan_.action = expression.empty() && (input_.route == write_route::transaction || is_reindex())
                       ? write_action::condition_check
                       : write_action::update;
    plan_.is_idempotent =
        is_reindex() || (changes_.is_idempotent() && !request_.call.condition &&
                         !request_.requires_unchanged_item && type_.declared.version.empty() &&
                         returned_record != returning::previous);
    plan_.body = request_.table->begin_request(request_.key);
    write_expression(plan_.body, "UpdateExpression", expression);
    guard_.write_members(plan_.body);
  }

  const plan_input& input_;
  const write_request& request_;
  const entity& type_;
  /// Empty only without a snapshot.
  std::optional<json::value> live_item_;
  write_plan& plan_;
  change_set changes_;
  /// The known values of the record after the update.
  std::vector<const void*> values_;
  /// The fields whose new values do not depend on the stored item.
  field_set given_fields_;
  field_set changed_fields_;
  detail::operand updated_at_;
  change_set::preview preview_;
  bool depends_on_whole_item_ = false;
  placeholders names_;
  update_text update_;
  write_guard guard_;
};

}  // namespace

bool plan_update(const plan_input& input, write_plan& plan) {
  return update_planner{input, plan}.make_plan();
}

}  // namespace trestle::records
