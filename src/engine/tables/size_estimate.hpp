#pragma once

#include <cstddef>

#include "engine/tables/table_definition.hpp"
#include "ports/row_store.hpp"

// Each function reads a bounded number of rows, and is exact if there are few.
namespace trestle::engine {

struct size_estimate {
  std::size_t item_count = 0;
  std::size_t byte_count = 0;
};

/// Of `index`, or of the table if `index` is null.
[[nodiscard]] size_estimate estimate_size(const table_definition& table,
                                          const index_definition* index, ports::row_store& rows);

/// In bytes, without index entries. Items after the first 50,000 are not counted.
[[nodiscard]] std::size_t estimate_partition_size(const table_definition& table,
                                                  const value& partition_key,
                                                  ports::row_store& rows);

}  // namespace trestle::engine
