#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "records/expression/placeholders.hpp"
#include "records/table_state.hpp"

// Marker items are not records. They hold unique values, idempotency tokens and version markers.
// The functions that return a string return one element of TransactItems.
namespace trestle::records {

/// `label` starts with '$', as no record's key does. `parts` are in the native key format.
[[nodiscard]] item_key make_marker_key(std::string_view label, std::string_view parts);

/// A 128-bit hash in hexadecimal. It is stored, so it must not change between releases.
[[nodiscard]] std::string compute_marker_hash(std::string_view data);

/// Closes `open_body` and wraps it as `action`: "Put", "Update", "Delete" or "ConditionCheck".
[[nodiscard]] std::string encode_transaction_item(std::string_view action, json::writer open_body);

/// Writes the members of a condition whose failure returns the stored item.
void write_condition(json::writer& body, std::string_view condition);

/// The condition that no item has the request's key.
[[nodiscard]] std::string format_absence_condition(const table_layout& layout);

/// A ConditionCheck that fails, returning the item, if `key` exists.
[[nodiscard]] std::string encode_absence_check(const table_state& table, const item_key& key);

/// A marker that is held until `expiry`, if that is set.
struct expiring_marker {
  const item_key& key;
  std::optional<instant> expiry;
  /// A fragment with its other attributes.
  std::string_view attributes;
};

/// A Put that fails unless the stored marker is absent, has expired by the database's time, or
/// satisfies one of `alternatives`: terms that each start with " OR ", and that use `names`.
[[nodiscard]] std::string encode_marker_put(const call_context& context, const table_state& table,
                                            const expiring_marker& marker, placeholders& names,
                                            std::string_view alternatives);

/// Whether a stored marker, which must have an expiry, has expired by the database's time.
[[nodiscard]] bool has_marker_expired(const call_context& context, const table_state& table,
                                      json::value marker);

}  // namespace trestle::records
