#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "records/expression/placeholders.hpp"
#include "records/writing/write_plan.hpp"

namespace trestle::records {

/// The condition of a write: the caller's, and every assumption of its plan. When it fails, the
/// reply returns the item, from which the write is refused or planned again.
class write_guard {
 public:
  write_guard(const plan_input& input, placeholders& names);

  /// Ignores an empty `condition`.
  void add_condition(std::string_view condition);
  void require_record();
  // These require equality with the snapshot, if there is one with a live record.
  void require_unchanged(const field_set& fields);
  void require_unchanged_item();

  /// Writes the condition, then all the placeholders. Call it last.
  void write_members(json::writer& body);

 private:
  void require_version(std::int64_t version);
  void require_not_expired();
  [[nodiscard]] std::string format_unchanged_condition(std::string_view attribute);

  const plan_input& input_;
  const entity& type_;
  placeholders& names_;
  std::string text_;
  field_set unchanged_fields_;
  /// The snapshot has no live record, which is then the only condition.
  bool is_absent_;
  bool requires_record_ = false;
};

}  // namespace trestle::records
