#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "records/snapshot.hpp"
#include "records/writing/unique_claims.hpp"
#include "records/writing/version_marker.hpp"
#include "records/writing/write_request.hpp"

namespace trestle::records {

/// Whether a write is its own request or an element of TransactWriteItems, whose reply has no item.
enum class write_route : std::uint8_t { single_request, transaction };

enum class write_action : std::uint8_t { put, update, erase, condition_check };

/// Everything from which a write is planned.
struct plan_input {
  const call_context& context;
  const write_request& request;
  /// Null if the item has not been read. Otherwise `find_refusal` has accepted it.
  const snapshot* stored = nullptr;
  write_route route = write_route::single_request;
  /// Whether to compute `write_plan::item` even if the caller does not need it.
  bool computes_item = false;
  /// The key's version marker exists, or does not fit in the transaction.
  bool skips_version_marker = false;
};

/// The request that executes a write.
struct write_plan {
  write_action action = write_action::put;
  /// An open object, which serves as a request and as the content of a transaction's element.
  json::writer body = {};
  bool is_idempotent = false;
  /// The new version, if it is known before the reply.
  std::int64_t version = 0;
  claim_changes claims = {};
  version_marker_action version_marker = version_marker_action::none;
  /// The new item, if it is needed and no reply will return it.
  std::string item = {};

  /// If so, and the caller needs the previous or new record, the plan's condition guarantees that
  /// those are its snapshot and `item`.
  [[nodiscard]] bool needs_transaction() const {
    return !claims.is_empty() || version_marker != version_marker_action::none;
  }
};

/// Overwrites `plan` and returns true, or returns false if planning needs a snapshot and `input`
/// has none. Throws `error` for a value that cannot be stored.
[[nodiscard]] bool plan_write(const plan_input& input, write_plan& plan);

/// The same for an update, a reindex, or an upsert whose record is not known to be absent.
[[nodiscard]] bool plan_update(const plan_input& input, write_plan& plan);

/// If the type has this created_at or updated_at field, points its entry of `values` at `now` and
/// returns the owner of that value.
[[nodiscard]] detail::operand set_timestamp_field(const detail::timestamp_field_info& declared,
                                                  timestamp now, std::span<const void*> values);

}  // namespace trestle::records
