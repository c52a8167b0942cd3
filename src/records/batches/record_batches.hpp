#pragma once

#include <string>
#include <vector>

#include "records/batches/batch_writer.hpp"
#include "records/table_state.hpp"

// Adapts typed records to batches.
namespace trestle::records {

[[nodiscard]] std::vector<std::string> get_primary_key_names(const table_layout& layout);

[[nodiscard]] batch_writer make_batch_writer(const table_state& table);

/// Adds a put of exactly `values`: it checks no version, timestamp or unique value. Throws `error`,
/// and adds nothing, if they cannot be encoded.
void add_record_put(batch_writer& writer, const entity& type, field_values values);

/// Calls `add`, which adds one input to `writer`, and records its `error` as that input's failure.
void add_or_record_failure(batch_writer& writer, detail::function_ref<void()> add);

}  // namespace trestle::records
