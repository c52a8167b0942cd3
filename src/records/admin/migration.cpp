#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "core/fail.hpp"
#include "records/admin/table_access.hpp"
#include "records/batches/record_batches.hpp"
#include "records/reading/record_reader.hpp"
#include "records/writing/single_write.hpp"
#include "runtime/sleep.hpp"

namespace trestle {
namespace records {
namespace {

struct scanned_record {
  std::size_t entity_index;
  std::shared_ptr<void> record;
  /// The JSON of the item as it was read. Empty unless `keep_items` is set.
  std::string item;
};

struct scanned_page {
  std::vector<scanned_record> records;
  std::optional<std::string> cursor;
};

using migration_page_handler =
    detail::function_ref<void(std::span<const scanned_record>, migration_progress&)>;

scanned_page read_migration_page(const call_context& context, const detail::table_ptr& table,
                                 const detail::selection& page_selection, bool keep_items) {
  record_reader reader{{context, table, page_selection, read_plan::purpose::rows}, true};
  scanned_page page;
  while (reader.next()) {
    const std::size_t entity_index = page_selection.entities[reader.alternative()];
    page.records.push_back({entity_index,
                            table->entities[entity_index].decode_record(reader.get_item()),
                            keep_items ? reader.get_item().text() : ""});
  }
  page.cursor = reader.cursor();
  return page;
}

/// Scans the records of `entity_indexes` page by page, at the rate that `settings` allow.
migration_progress migrate_pages(const detail::table_ptr& table,
                                 const std::vector<std::size_t>& entity_indexes,
                                 const migration_options& settings, bool keep_items,
                                 migration_page_handler handle_page) {
  const double rate = settings.records_per_second;
  if (!(rate >= 0)) {
    fail(errc::invalid_argument, "records_per_second must not be negative, and is {}", rate);
  }
  constexpr double max_page_size = 500;
  const auto page_size =
      static_cast<std::size_t>(std::clamp(rate > 0 ? rate / 4 : max_page_size, 1.0, max_page_size));

  protocol::batch_scheduler scheduler = make_batch_scheduler(*table->backend, table->name);
  const time_point start_time = steady_clock::now();
  migration_progress progress{.cursor = settings.resume};
  do {
    scanned_page page;
    scheduler.run(1, [&](const call_context& context, std::size_t /*task_index*/) {
      // One request per page bounds its memory, and reports progress within a run of other types.
      page = read_migration_page(context, table,
                                 {.entities = entity_indexes,
                                  .limit = page_size,
                                  .max_requests = 1,
                                  .cursor = progress.cursor,
                                  .is_scan = true,
                                  .consistent = true},
                                 keep_items);
      return protocol::attempt_result::complete;
    });
    handle_page(page.records, progress);
    progress.examined += page.records.size();
    progress.cursor = std::move(page.cursor);
    if (settings.on_progress) settings.on_progress(progress);
    if (rate > 0 && progress.cursor) {
      const std::chrono::duration<double> due{static_cast<double>(progress.examined) / rate};
      std::ignore = sleep_for({.stop = settings.stop}, due - (steady_clock::now() - start_time));
    }
  } while (progress.cursor && !settings.stop.stop_requested());
  return progress;
}

struct repair_counts {
  std::atomic<std::size_t> written = 0;
  std::atomic<std::size_t> not_unique = 0;
};

/// Rewrites the derived attributes and unique claims of one record. Safe to repeat.
void repair_record(const call_context& context, const detail::table_ptr& table,
                   const scanned_record& scanned, repair_counts& counts) {
  write_request request{table, {write_op::reindex, {scanned.entity_index, scanned.record.get()}}};
  const auto execute_repair = [&] {
    if (scanned.item.empty()) {
      return execute_write(context, request,
                           snapshot::read_item(context, *table, request.type, request.key));
    }
    const json::document item{scanned.item};
    // In the Java layout the fields may not reproduce the key: 1.50 is read as 1.5.
    request.key = table->layout.read_key(item.root());
    return execute_write(context, request, snapshot{*table, request.type, item.root()});
  };
  write_outcome outcome = execute_repair();
  if (outcome.status.reason == refusal::not_unique) {
    request.skip_claims = true;
    outcome = execute_repair();
    ++counts.not_unique;
  }
  if (outcome.status.reason == refusal::none && !outcome.is_unchanged) ++counts.written;
}

/// Returns the number of records that it wrote.
std::size_t repair_records(protocol::batch_scheduler& scheduler, const detail::table_ptr& table,
                           std::span<const scanned_record> records, migration_progress& progress) {
  repair_counts counts;
  scheduler.run(records.size(), [&](const call_context& context, std::size_t index) {
    repair_record(context, table, records[index], counts);
    return protocol::attempt_result::complete;
  });
  progress.not_unique += counts.not_unique;
  return counts.written;
}

}  // namespace
}  // namespace records

migration_progress detail::reindex(const table_ptr& table, std::size_t entity,
                                   const migration_options& settings) {
  auto scheduler = records::make_batch_scheduler(*table->backend, table->name);
  return records::migrate_pages(
      table, {entity}, settings, true, [&](auto page, migration_progress& progress) {
        progress.written += records::repair_records(scheduler, table, page, progress);
      });
}

migration_progress detail::copy_records(const table_ptr& from, const table_ptr& to,
                                        const migration_options& settings) {
  if (from->backend == to->backend && from->name == to->name) {
    fail(errc::invalid_argument, "table {} cannot be copied into itself",
         quote_excerpt(from->name));
  }
  records::batch_writer writer = records::make_batch_writer(*to);
  auto scheduler = records::make_batch_scheduler(*to->backend, to->name);
  const auto copy_page = [&](auto page, migration_progress& progress) {
    std::vector<records::scanned_record> with_claims;
    for (const records::scanned_record& scanned : page) {
      const records::entity& type = to->entities[scanned.entity_index];
      records::add_or_record_failure(writer, [&] {
        records::add_record_put(writer, type, type.get_values(scanned.record.get()));
      });
      if (!type.declared.unique.empty()) with_claims.push_back(scanned);
    }
    writer.flush();
    records::repair_records(scheduler, to, with_claims, progress);
    progress.written += page.size();
  };
  return records::migrate_pages(
      from, std::views::iota(0UZ, from->entities.size()) | std::ranges::to<std::vector>(), settings,
      false, copy_page);
}

}  // namespace trestle
