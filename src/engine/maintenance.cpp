#include "engine/maintenance.hpp"

#include <algorithm>
#include <charconv>
#include <utility>
#include <vector>

#include "engine/items/item_change.hpp"
#include "engine/items/key_encoder.hpp"

namespace trestle::engine {
namespace {

using ports::lock_mode;

constexpr std::size_t max_batch_count = 500;
constexpr std::size_t max_batch_size = std::size_t{2} << 20;
constexpr std::size_t max_deleted_rows = 1000;

/// Visits one batch from the start of `range`. Returns whether that was the whole range.
bool visit_batch(const ports::row_range& range, ports::row_store& rows,
                 detail::function_ref<void(const ports::item_row&)> visit) {
  std::size_t item_count = 0;
  std::size_t byte_count = 0;
  bool is_below_limit = true;
  rows.scan_items(range, false, max_batch_count, [&](const ports::item_row& row) {
    visit(row);
    byte_count += row.size;
    return is_below_limit = ++item_count < max_batch_count && byte_count < max_batch_size;
  });
  return is_below_limit;
}

void visit_first_item(const ports::row_range& range, ports::row_store& rows,
                      detail::function_ref<void(const ports::item_row&)> visit) {
  rows.scan_items(range, false, 1, [&](const ports::item_row& row) {
    visit(row);
    return false;
  });
}

void backfill_batch(table_definition& table, ports::row_store& rows) {
  const auto index = std::ranges::find_if(
      table.indexes, [](const auto& candidate) { return candidate.fill_from.has_value(); });
  if (index == table.indexes.end()) return;
  const key_encoder encoder{table, &*index};
  ports::row_range remaining = key_encoder{table}.get_full_range();
  remaining.from = std::max(remaining.from, *index->fill_from);
  ports::row_changes changes;
  const bool is_complete = visit_batch(remaining, rows, [&](const ports::item_row& row) {
    const value item = parse_stored_item(row.json, [&](std::string_view name) {
      return has_key_attribute(table.schema.keys, name) || has_key_attribute(index->keys, name);
    });
    if (encoder.has_valid_keys(item)) {
      changes.stored_entries.push_back({encoder.encode_key(item), std::string{row.key}});
    }
    index->fill_from->assign(row.key).push_back('\0');
  });
  rows.apply_changes(changes);
  if (is_complete) index->fill_from.reset();
}

/// Deletes rows of `index`, or of the table if it is null, and subtracts them from `row_budget`.
/// Returns whether none is left.
bool delete_rows(table_definition& table, const index_definition* index, std::size_t& row_budget,
                 ports::row_store& rows) {
  const ports::row_range full_range = key_encoder{table, index}.get_full_range();
  ports::row_range batch = full_range;
  // Starting at the stored position avoids scanning rows that a server has not yet reclaimed.
  if (contains_key(full_range, table.delete_from)) batch.from = table.delete_from;
  if (index == nullptr) {
    visit_first_item(batch, rows, [&](const ports::item_row& row) {
      row_budget = std::min(row_budget, max_batch_size / row.size);
    });
  }
  const auto counted = rows.count_rows(batch, row_budget);
  if (counted.row_count < row_budget) {
    row_budget -= counted.row_count;
    table.delete_from.clear();
    rows.erase_range(full_range);  // Includes what a 0.1 process wrote before that position.
    return true;
  }
  table.delete_from = batch.until = counted.last_key + '\0';
  rows.erase_range(batch);
  return false;
}

/// Deletes entries before items, so that no entry refers to a deleted item. Returns whether the
/// table itself is gone.
bool delete_batch(table_definition& table, ports::row_store& rows) {
  std::size_t row_budget = max_deleted_rows;
  for (auto index = table.indexes.begin(); index != table.indexes.end();) {
    if (!index->is_deleting()) {
      ++index;
    } else if (delete_rows(table, &*index, row_budget, rows)) {
      index = table.indexes.erase(index);
    } else {
      return false;
    }
  }
  return table.is_deleting && delete_rows(table, nullptr, row_budget, rows);
}

/// The entries that expire before `end_time`. As in DynamoDB, an expiry time more than five years
/// before `now` is ignored.
ports::row_range get_expiring_range(const table_definition& table, const index_definition& expiry,
                                    std::int64_t now, std::int64_t end_time) {
  constexpr std::int64_t five_years = std::int64_t{5} * 365 * 24 * 60 * 60;
  return key_encoder{table, &expiry}.get_expiry_range(now - five_years, end_time);
}

void purge_batch(const table_ptr& table, ports::row_store& rows) {
  const index_definition* const expiry = table->find_first_index(index_role::expiry);
  if (expiry == nullptr) return;
  const std::int64_t now = to_epoch_seconds(rows.get_time());
  const ports::row_range expired = get_expiring_range(*table, *expiry, now, now);
  std::vector<item_change> changes;
  visit_batch(expired, rows, [&](const ports::item_row& row) {
    // A server is scanned in several statements, between which an item can move.
    if (std::ranges::contains(changes, row.key, &item_change::key)) return;
    changes.push_back({table, std::string{row.key}});
  });
  lock_items(changes, rows);
  for (item_change& change : changes) {
    // A writer may have extended its expiry time before it was locked.
    if (contains_key(expired, encode_entry_key(*table, *expiry, change.before))) {
      change.erase_item();
    }
  }
  write_changes(changes, rows);
}

bool has_pending_alteration(const table_definition& table) {
  return table.has_pending_deletion() || table.has_pending_backfill();
}

}  // namespace

void advance_and_save(table_definition table, catalog& tables, ports::row_store& rows) {
  if (delete_batch(table, rows)) {
    tables.erase_definition(table.name, rows);
    return;
  }
  backfill_batch(table, rows);
  tables.save_definition(table, rows);
}

std::chrono::seconds get_maintenance_delay(std::string_view name, std::chrono::seconds max_delay,
                                           catalog& tables, ports::row_store& rows) {
  const table_ptr table = tables.load_definition(name, rows, lock_mode::none);
  if (!table) return max_delay;
  if (has_pending_alteration(*table)) return {};
  const index_definition* const expiry = table->find_first_index(index_role::expiry);
  if (expiry == nullptr) return max_delay;

  const std::string_view attribute = get_partition_key(expiry->keys).name;
  const std::int64_t now = to_epoch_seconds(rows.get_time());
  std::int64_t delay = max_delay.count();
  visit_first_item(
      get_expiring_range(*table, *expiry, now, now + delay), rows, [&](const ports::item_row& row) {
        const value item = parse_stored_item(
            row.json, [&](std::string_view candidate) { return candidate == attribute; });
        // The integer part of a normalised number, which has no exponent.
        std::int64_t expiry_time = 0;
        if (const value* const number = item.find(attribute)) {
          const std::string_view text = number->text;
          std::from_chars(text.begin(), text.end(), expiry_time);
        }
        delay = std::clamp<std::int64_t>(expiry_time + 1 - now, 0, delay);
      });
  return std::chrono::seconds{delay};
}

void run_maintenance_batch(std::string_view name, catalog& tables, ports::row_store& rows) {
  const table_ptr unlocked = tables.load_definition(name, rows, lock_mode::none);
  if (!unlocked) return;
  const bool is_altering = has_pending_alteration(*unlocked);
  const table_ptr table =
      tables.load_definition(name, rows, is_altering ? lock_mode::exclusive : lock_mode::shared);
  if (!table) return;
  if (is_altering) {
    advance_and_save(*table, tables, rows);
  } else {
    purge_batch(table, rows);
  }
}

}  // namespace trestle::engine
