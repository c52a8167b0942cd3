#pragma once

#include <string>
#include <string_view>

#include "engine/tables/table_definition.hpp"

// The stored form of a table definition, which docs/engine.md specifies.
namespace trestle::engine {

[[nodiscard]] std::string encode_definition(const table_definition& table);
/// Throws `errc::invalid_data` if `text` is corrupt.
[[nodiscard]] table_definition decode_definition(std::string_view name, std::string_view text);

}  // namespace trestle::engine
