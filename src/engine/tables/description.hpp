#pragma once

#include <cstdint>
#include <string_view>

#include "engine/tables/table_definition.hpp"
#include "json/writer.hpp"
#include "ports/row_store.hpp"

namespace trestle::engine {

/// The change that a request has just made. DynamoDB's reply shows it as still in progress.
enum class table_transition : std::uint8_t { none, creating, updating };

/// Writes DynamoDB's TableDescription. A large table's counts and sizes are estimates.
void write_description(json::writer& out, const table_definition& table,
                       table_transition transition, ports::row_store& rows);

}  // namespace trestle::engine
