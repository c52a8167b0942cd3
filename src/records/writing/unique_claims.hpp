#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "records/table_state.hpp"

// A claim is the marker item by which a record holds a unique value.
namespace trestle::records {

/// The claims that one write acquires and releases.
struct claim_changes {
  std::vector<item_key> acquired = {};
  std::vector<item_key> released = {};
  /// The record's expiry, at which its claims expire too.
  std::optional<instant> expiry = {};

  [[nodiscard]] bool is_empty() const { return acquired.empty() && released.empty(); }
};

/// The fields on which a type's claims depend.
[[nodiscard]] field_set get_claim_fields(const entity& type);

/// `after` is empty for an erase.
[[nodiscard]] claim_changes compute_claim_changes(const entity& type,
                                                  std::optional<json::value> before,
                                                  field_values after);

/// Reads the holder of a stored claim, and returns the claim's id if the holder is absent or has
/// another value. That happens after a copy, a raw request or the Java library writes the holder.
[[nodiscard]] std::optional<std::string> find_orphaned_claim_id(const call_context& context,
                                                                const table_state& table,
                                                                const entity& type,
                                                                json::value claim);

struct claim_acquisition {
  const item_key& claim;
  const item_key& holder;
  std::optional<instant> expiry;
  /// The records that release the claim in the same transaction.
  std::span<const item_key* const> releasers;
  std::span<const std::string> orphaned_ids;
};

/// An element of TransactItems. It fails if an unexpired claim exists, unless that belongs to
/// `holder` or one of `releasers`, or has one of `orphaned_ids`.
[[nodiscard]] std::string encode_claim_put(const call_context& context, const table_state& table,
                                           const claim_acquisition& acquisition);

/// An element of TransactItems. It fails if a record other than `releasers` holds the claim.
[[nodiscard]] std::string encode_claim_delete(const table_state& table, const item_key& claim,
                                              std::span<const item_key* const> releasers);

}  // namespace trestle::records
