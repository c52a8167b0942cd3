#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/dynamodb/stores/item_write.hpp"
#include "backends/dynamodb/stores/table_session.hpp"
#include "trestle/table_schema.hpp"

namespace trestle::dynamodb {

/// One version of the queue table. In a list, the migration at index n produces version n + 1.
struct migration {
  /// The whole schema of this version. The first creates the table; later ones add global indexes.
  table_schema schema;
  /// At most 99, committed in one transaction with the version number.
  std::vector<item_write> writes = {};
};

/// The migrations of this release. Append to them; never change one that has been released.
[[nodiscard]] std::vector<migration> make_queue_table_migrations();

/// Returns the stored version, or 0 if the table has not been set up. Throws `errc::unsupported`
/// if it is above `latest_version`, or if the table is not a queue table.
[[nodiscard]] std::int64_t read_table_version(const table_session& session,
                                              std::int64_t latest_version);

/// Applies the pending migrations in order. Processes may race, and any of them completes a
/// migration that a crash has interrupted. Only the first read observes the session's deadline.
void apply_migrations(const table_session& session, std::span<const migration> migrations);

/// A CloudFormation template of the latest schema, with each migration's transaction as metadata.
[[nodiscard]] std::string format_migrations(std::string_view table_name,
                                            std::span<const migration> migrations);

}  // namespace trestle::dynamodb
