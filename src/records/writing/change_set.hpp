#pragma once

#include <memory>
#include <vector>

#include "records/expression/update_text.hpp"
#include "records/writing/write_request.hpp"

namespace trestle::records {

/// The caller's changes in one update, and their effect on an item.
class change_set {
 public:
  /// Throws `error` for a change to a key or to a field that the library sets.
  explicit change_set(const write_request& request);

  /// Sets a field that no change names.
  void set_field(std::size_t field, const void* value);

  struct preview {
    json::document item;
    std::shared_ptr<void> record;
  };
  /// Also adapts the changes to this item, where it lacks what they build on. Throws `error` if
  /// they cannot be applied, or would leave something that cannot be read.
  [[nodiscard]] preview apply_to(json::value item);

  void write_to(update_text& update) const;

  [[nodiscard]] const std::vector<item_change>& get_changes() const { return changes_; }
  [[nodiscard]] bool has_raw_change() const { return !raw_.empty(); }
  /// Of the original changes: an adapted one is recomputed from each snapshot.
  [[nodiscard]] bool is_idempotent() const { return is_idempotent_; }
  /// Whether only a preview can tell if the result will be readable.
  [[nodiscard]] bool needs_preview() const { return has_raw_change() || input_fields_.any(); }

  /// The fields that are changed, and those that an upsert keeps.
  [[nodiscard]] const field_set& get_changed_fields() const { return changed_fields_; }
  [[nodiscard]] const field_set& get_kept_fields() const { return kept_fields_; }
  /// The fields that must still be as they were in the preview's item.
  [[nodiscard]] const field_set& get_input_fields() const { return input_fields_; }

 private:
  void add_raw(const detail::raw_expression& raw);
  void mark_changed(std::size_t field);
  void adapt_to(json::value item);
  [[nodiscard]] json::document add_defaults(json::value item);

  const write_request& request_;
  const entity& type_;
  std::vector<item_change> changes_;
  std::vector<const detail::raw_expression*> raw_;
  field_set changed_fields_;
  field_set kept_fields_;
  field_set input_fields_;
  bool is_idempotent_ = true;
  /// Fields that are written whole, from `result_`, in place of the changes to them.
  field_set rewritten_fields_;
  std::shared_ptr<void> result_;
};

}  // namespace trestle::records
