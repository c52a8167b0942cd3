#include "sql/record_maintenance.hpp"

#include <algorithm>
#include <exception>
#include <string>

#include "engine/maintenance.hpp"
#include "runtime/sleep.hpp"

namespace trestle::sql {
namespace {

using namespace std::chrono_literals;

/// Lets other writers take the locks between batches.
constexpr auto batch_interval = 5ms;
constexpr auto min_pass_interval = 2s;
constexpr auto max_pass_interval = 60s;
constexpr auto maintenance_retry_interval = 10s;
constexpr auto final_pass_timeout = 1s;

}  // namespace

record_maintenance::record_maintenance(const row_tables& tables, engine::catalog& catalog)
    : tables_{tables},
      catalog_{catalog},
      task_{source_.runtime, source_.runtime->get_background_executor(),
            [this](const std::stop_token& stop) { return run_pass({.stop = stop}); }},
      clock_subscription_{source_.runtime->subscribe_to_clock([this] { request_pass(); })} {}

record_maintenance::~record_maintenance() {
  clock_subscription_.reset();
  task_.cancel();
  if (catalog_.is_maintenance_enabled() && !has_finished_pass_ &&
      !source_.runtime->is_inherited()) {
    run_pass({.deadline = make_deadline(final_pass_timeout)});
  }
}

void record_maintenance::notify_write() {
  if (!catalog_.is_maintenance_enabled() || has_new_write_ || has_new_write_.exchange(true)) return;
  task_.schedule_by(last_pass_start_.load() + min_pass_interval);
}

void record_maintenance::request_pass() {
  if (catalog_.is_maintenance_enabled()) task_.schedule_now();
}

time_point record_maintenance::run_pass(const ports::call_context& context) {
  last_pass_start_ = steady_clock::now();
  // A write may have been reported before it committed, so another pass follows it.
  time_point next_pass =
      has_new_write_.exchange(false) ? make_deadline(min_pass_interval) : no_deadline;
  for (const std::string& table : catalog_.get_maintained_tables()) {
    if (context.is_cancelled()) break;
    next_pass = std::min(next_pass, make_deadline(maintain_table(context, table)));
  }
  if (!context.is_cancelled()) has_finished_pass_ = true;
  return next_pass;
}

std::chrono::milliseconds record_maintenance::maintain_table(const ports::call_context& context,
                                                             std::string_view table) {
  try {
    std::chrono::seconds delay{};
    source_.database->read_latest(context, [&](session& reader) {
      rows store{reader, tables_};
      delay = engine::get_maintenance_delay(table, max_pass_interval, catalog_, store);
    });
    if (delay > 0s) return std::max<std::chrono::seconds>(delay, min_pass_interval);
    run_batch(context, table);
    return batch_interval;
  } catch (const std::exception&) {
    // The work is only delayed, and the program's own calls report a failing database.
    return maintenance_retry_interval;
  }
}

void record_maintenance::run_batch(const ports::call_context& context, std::string_view table) {
  source_.database->write(context, [&](session& writer) {
    rows store{writer, tables_};
    engine::run_maintenance_batch(table, catalog_, store);
    store.delete_placeholders();
  });
}

void record_maintenance::finish_deletion(const ports::call_context& context,
                                         std::string_view table) {
  const auto has_pending_deletion = [&] {
    engine::table_ptr definition;
    source_.database->read_latest(context, [&](session& reader) {
      rows store{reader, tables_};
      definition = catalog_.load_definition(table, store, ports::lock_mode::none);
    });
    return definition && definition->has_pending_deletion();
  };
  try {
    while (has_pending_deletion() && sleep_for(context, batch_interval)) run_batch(context, table);
  } catch (const error&) {  // NOLINT(bugprone-empty-catch): the request itself has committed
  }
}

}  // namespace trestle::sql
