#pragma once

#include <chrono>
#include <string_view>

#include "engine/tables/catalog.hpp"
#include "ports/row_store.hpp"

// Work on many rows, in bounded batches: index backfill, deletion of tables and indexes, and
// purging of expired items. Progress is stored, so any process can continue it.
namespace trestle::engine {

/// Runs one batch of any pending deletion and backfill, and then saves `table`, or erases its
/// definition if its deletion is complete. The definition must be locked exclusively.
void advance_and_save(table_definition table, catalog& tables, ports::row_store& rows);

/// The time until table `name` next needs maintenance by the database's clock: zero if it is due,
/// and at most `max_delay`. Only reads.
[[nodiscard]] std::chrono::seconds get_maintenance_delay(std::string_view name,
                                                         std::chrono::seconds max_delay,
                                                         catalog& tables, ports::row_store& rows);

/// Runs one batch of whatever is due. Call it in a write transaction.
void run_maintenance_batch(std::string_view name, catalog& tables, ports::row_store& rows);

}  // namespace trestle::engine
