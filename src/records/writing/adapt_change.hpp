#pragma once

#include <cstdint>
#include <optional>

#include "records/expression/update_text.hpp"

// The changes for which DynamoDB's own operation would not do what the same one does in C++. Each
// is computed from the stored value, and becomes a plain set.
namespace trestle::records {

/// Whether the stored value must be read first. For other changes that need adapting, DynamoDB
/// refuses the request, and the value is read only then.
[[nodiscard]] bool needs_stored_value(const item_change& change);

enum class adaptation : std::uint8_t { none, rewritten, dropped };

/// `stored` is the attribute value at the change's path.
[[nodiscard]] adaptation adapt_change(item_change& change, std::optional<json::value> stored,
                                      codec::format_dialect dialect);

}  // namespace trestle::records
