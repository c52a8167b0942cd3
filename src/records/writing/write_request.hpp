#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "records/table_state.hpp"

namespace trestle::records {

using detail::write_op;

/// One write as the caller stated it, from which a request can be planned any number of times.
struct write_request {
  /// Throws `error` if the key is invalid. Without an `owner`, the subject must outlive this.
  write_request(detail::table_ptr table, detail::write_call call,
                std::shared_ptr<const void> owner = {});

  [[nodiscard]] bool requires_record() const {
    return call.op == write_op::update || call.op == write_op::check ||
           call.op == write_op::reindex || version.value_or(0) != 0;
  }
  [[nodiscard]] bool requires_absence() const {
    return call.op == write_op::insert || call.op == write_op::check_absent;
  }

  /// Why the write must be refused when `live_item` is stored, or `refusal::none`.
  [[nodiscard]] refusal find_refusal(std::optional<json::value> live_item) const;

  /// Calls `edit` on `live_item`, and returns the update that sets each changed field; or nothing
  /// if `edit` returns false.
  [[nodiscard]] std::optional<write_request> make_edit_update(json::value live_item) const;

  detail::table_ptr table;
  const entity& type;
  detail::write_call call;
  std::shared_ptr<const void> owner;
  /// Every field of a record, or the fields of a key.
  std::vector<const void*> values;
  item_key key;
  /// The expected version. Zero means that the record has none, or does not exist.
  std::optional<std::int64_t> version;
  /// The callback of `modify`.
  std::optional<detail::function_ref<bool(void* record)>> edit;
  /// The write applies only if the whole item equals the snapshot from which it was planned.
  bool requires_unchanged_item = false;
  /// For a reindex: leave unique values unclaimed.
  bool skip_claims = false;
};

/// Whether a put or erase of `input` needs a condition or a marker item, and so cannot be part of a
/// BatchWriteItem request.
[[nodiscard]] bool requires_individual_write(const entity& type, const detail::target& input);

}  // namespace trestle::records
