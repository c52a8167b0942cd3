#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "json/document.hpp"
#include "protocol/batch_scheduler.hpp"
#include "protocol/table_client.hpp"
#include "trestle/detail/function_ref.hpp"

// BatchWriteItem and BatchGetItem, as attempts for a `batch_scheduler`.
namespace trestle::protocol {

inline constexpr std::size_t max_batch_write_size = 25;
inline constexpr std::size_t max_batch_get_size = 100;

/// One element of a batch request. The entries of a request must have distinct keys.
struct batch_entry {
  /// `{"PutRequest":...}` or `{"DeleteRequest":...}` for a write; the key for a read.
  std::string json = {};
  bool is_processed = false;
};

/// Sends those of `entries` that are not processed in one BatchWriteItem, and marks the ones that
/// it wrote. `key_names` are the attributes of the table's primary key.
attempt_result attempt_batch_write(const ports::call_context& context, const table_client& table,
                                   std::span<const std::string> key_names,
                                   std::span<batch_entry> entries);

struct batch_get_responses {
  std::vector<json::document> documents;
  /// In bytes.
  std::size_t total_size = 0;
};

/// The same for BatchGetItem. Calls `on_item` with each item found, which `responses` then owns.
attempt_result attempt_batch_get(const ports::call_context& context, const table_client& table,
                                 std::span<const std::string> key_names,
                                 std::span<batch_entry> entries, bool is_consistent,
                                 batch_get_responses& responses,
                                 detail::function_ref<void(json::value item)> on_item);

/// Writes any number of `entries`. If it throws, `is_processed` tells which were written.
void write_batch_entries(batch_scheduler& scheduler, const table_client& table,
                         std::span<const std::string> key_names, std::span<batch_entry> entries);

}  // namespace trestle::protocol
