#pragma once

#include <cstdint>
#include <string>

#include "records/table_state.hpp"

// A version marker records that a key's low version numbers have been used. A record starts at
// version 1 only if its key has no marker, and otherwise at a time-based version. So a stale copy
// of a deleted record never matches the version of its successor.
namespace trestle::records {

/// What a write does to its key's marker, in the same transaction.
enum class version_marker_action : std::uint8_t {
  none,
  /// Creates a record at version 1.
  require_absent,
  /// Creates a record at version 1 that may later expire, and then be deleted without a write.
  put_if_absent,
  /// Erases a record.
  put,
};

/// One element of TransactItems. `action` is not `none`.
[[nodiscard]] std::string encode_version_marker_write(const table_state& table,
                                                      const item_key& record_key,
                                                      version_marker_action action);

/// The current time in epoch microseconds. A write takes longer than a microsecond, so this exceeds
/// the versions of earlier records; and it is exact as a double.
[[nodiscard]] std::int64_t make_time_based_version();

}  // namespace trestle::records
