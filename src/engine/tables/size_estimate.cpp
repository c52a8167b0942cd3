#include "engine/tables/size_estimate.hpp"

#include <algorithm>

#include "engine/items/item_change.hpp"
#include "engine/items/key_encoder.hpp"

namespace trestle::engine {
namespace {

constexpr std::size_t max_counted_rows = 50'000;

/// Measures the first items of `range`. If there are more, extrapolates to `count_items()`.
size_estimate sample_range(const table_definition& table, const index_definition* index,
                           const ports::row_range& range, ports::row_store& rows,
                           detail::function_ref<std::size_t()> count_items) {
  constexpr std::size_t max_sample_count = 500;
  constexpr std::size_t max_sample_size = std::size_t{1} << 20;
  size_estimate sample;
  std::size_t bytes_read = 0;
  bool is_complete = true;
  rows.scan_items(range, false, max_sample_count + 1, [&](const ports::item_row& row) {
    sample.byte_count +=
        index == nullptr || index->projection == projection_type::all
            ? row.size
            : get_item_size(table.project_item(*index, parse_stored_item(row.json)));
    bytes_read += row.size;
    return is_complete = ++sample.item_count <= max_sample_count && bytes_read <= max_sample_size;
  });
  if (is_complete) return sample;
  const std::size_t item_count = count_items();
  return {item_count, sample.byte_count * item_count / sample.item_count};
}

/// Partitions are ordered by hash, so those that are counted are an unbiased sample.
std::size_t estimate_item_count(const key_encoder& encoder, ports::row_store& rows) {
  const auto counted = rows.count_rows(encoder.get_full_range(), max_counted_rows + 1);
  if (counted.row_count <= max_counted_rows) return counted.row_count;
  const auto [sample, fraction] = encoder.get_range_before_hash(counted.last_key);
  if (fraction == 0) return counted.row_count;
  const auto sampled = static_cast<double>(rows.count_rows(sample, max_counted_rows).row_count);
  return std::max(counted.row_count, static_cast<std::size_t>(sampled / fraction));
}

}  // namespace

size_estimate estimate_size(const table_definition& table, const index_definition* index,
                            ports::row_store& rows) {
  const key_encoder encoder{table, index};
  return sample_range(table, index, encoder.get_full_range(), rows,
                      [&] { return estimate_item_count(encoder, rows); });
}

std::size_t estimate_partition_size(const table_definition& table, const value& partition_key,
                                    ports::row_store& rows) {
  const ports::row_range range = key_encoder{table}.get_partition_range(partition_key);
  const auto count_items = [&] { return rows.count_rows(range, max_counted_rows).row_count; };
  return sample_range(table, nullptr, range, rows, count_items).byte_count;
}

}  // namespace trestle::engine
