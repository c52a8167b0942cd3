#include "sql/migrations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <iterator>
#include <utility>

#include "core/backoff.hpp"
#include "core/fail.hpp"
#include "core/hex.hpp"
#include "runtime/sleep.hpp"
#include "sql/scalar.hpp"

namespace trestle::sql {
namespace {

constexpr std::chrono::seconds migration_lock_timeout{60};

schema_change make_versions_table(const dialect& syntax, std::string_view table_prefix) {
  const std::string table = fmt::format("{}versions", table_prefix);
  return {fmt::format(fmt::runtime(syntax.create_versions_table), fmt::arg("table", table)), table};
}

}  // namespace

migrator::migrator(const dialect& syntax, std::string_view table_prefix, table_group group)
    : dialect_{syntax},
      versions_table_{make_versions_table(syntax, table_prefix)},
      group_{std::move(group)} {}

void migrator::migrate(const ports::call_context& context, database& target) {
  using namespace std::chrono_literals;
  if (is_current_) return;
  const ports::call_context lock_wait = context.with_timeout(migration_lock_timeout);
  for (int attempt = 0;; ++attempt) {
    const std::int64_t stored_version = read_version(context, target);
    if (stored_version == get_latest_version()) return;
    try {
      if (try_migrate({.stop = context.stop, .meter = context.meter}, target)) break;
    } catch (const error& failure) {
      if (failure.code() != errc::access_denied) throw;
      fail(errc::access_denied,
           "table group {} needs a migration from version {} to {}, which this account cannot "
           "apply; grant it DDL privileges, or apply the migration by hand: {}",
           quote_excerpt(group_.name), stored_version, get_latest_version(), failure.cause());
    }
    if (!sleep_for(lock_wait, 2ms + get_backoff(std::min(attempt, 10), 5ms, 200ms))) {
      fail(errc::contention,
           "the migration of table group {} from version {} to {} is still running on another "
           "connection",
           quote_excerpt(group_.name), stored_version, get_latest_version());
    }
  }
  is_current_ = true;
}

bool migrator::try_migrate(const ports::call_context& context, database& target) const {
  const auto format_lock = [&](std::string_view statement) {
    return fmt::format(fmt::runtime(statement), fmt::arg("name", group_.name));
  };
  const bool needs_lock = !dialect_.try_lock_migrations.empty();
  bool acquired = false;
  try {
    target.write_with_session_locks(context, [&](session& writer) {
      acquired =
          !needs_lock || query_integer(writer, format_lock(dialect_.try_lock_migrations)) == 1;
      if (!acquired) return;
      apply_pending(writer);
      if (needs_lock) writer.execute(format_lock(dialect_.unlock_migrations));
    });
  } catch (const outcome_unknown&) {
    // The stored version tells the outcome, and the caller's own write has not begun.
    return false;
  }
  return acquired;
}

void migrator::migrate_in_transaction(session& writer) const {
  if (!is_current_ && !is_current(writer)) apply_pending(writer);
}

void migrator::apply_pending(session& writer) const {
  const auto apply = [&](const schema_change& change) {
    if (change.table.empty() || !is_applied(writer, change)) writer.execute(change.statement);
  };
  apply(versions_table_);
  const std::int64_t stored_version = read_version(writer);
  for (const migration& next : group_.migrations) {
    if (next.version <= stored_version) continue;
    std::ranges::for_each(next.schema_changes, apply);
    // An embedded database runs all of this in one transaction already.
    if (dialect_.is_server) writer.execute("BEGIN");
    for (const std::string& statement : next.data_changes) writer.execute(statement);
    writer.execute(make_version_statement(next.version));
    if (dialect_.is_server) writer.execute("COMMIT");
  }
}

bool migrator::is_applied(session& reader, const schema_change& change) const {
  std::string_view query = dialect_.find_table;
  if (!change.column.empty()) query = dialect_.find_column;
  if (!change.index.empty()) query = dialect_.find_index;
  const std::string& name = change.index.empty() ? change.column : change.index;
  return query_integer(reader, fmt::format(fmt::runtime(query), fmt::arg("table", change.table),
                                           fmt::arg("name", name)))
      .has_value();
}

bool migrator::has_tables(const ports::call_context& context, database& target) {
  if (is_current_) return true;
  const std::int64_t stored_version = read_version(context, target);
  if (stored_version == get_latest_version()) return true;
  if (stored_version > 0) {
    fail(errc::unsupported,
         "table group {} needs a migration from version {} to {}, and a call that only reads "
         "applies none: run a call that writes, or apply the migration by hand",
         quote_excerpt(group_.name), stored_version, get_latest_version());
  }
  // Tables from a schema-only dump have no stored version.
  bool all_exist = false;
  target.read_latest(context, [&](session& reader) {
    all_exist = std::ranges::all_of(group_.migrations, [&](const migration& step) {
      return std::ranges::all_of(step.schema_changes, [&](const schema_change& change) {
        return change.table.empty() || is_applied(reader, change);
      });
    });
  });
  return all_exist;
}

bool migrator::is_current(session& reader) const {
  return read_version(reader) == get_latest_version();
}

std::int64_t migrator::read_version(const ports::call_context& context, database& target) {
  std::int64_t version = 0;
  target.read_latest(context, [&](session& reader) { version = read_version(reader); });
  if (version == get_latest_version()) is_current_ = true;
  return version;
}

std::int64_t migrator::read_version(session& reader) const {
  std::int64_t version = 0;
  try {
    // Not `find_table`: a server's catalogue also omits a table that the account may not read.
    const auto select = fmt::format("SELECT version FROM {} WHERE name = ?", versions_table_.table);
    version = query_integer(reader, select, std::array<parameter, 1>{group_.name}).value_or(0);
  } catch (const error& failure) {
    if (failure.code() != errc::no_such_table) throw;
  }
  if (version > get_latest_version()) {
    fail(
        errc::unsupported,
        "{} is stored in format version {}, which is newer than this trestle's {}: upgrade trestle",
        quote_excerpt(group_.name), version, get_latest_version());
  }
  return version;
}

std::string migrator::make_version_statement(std::int64_t version) const {
  std::string hex_name;
  for (const char byte : group_.name) append_hex(hex_name, static_cast<unsigned char>(byte));
  return fmt::format(fmt::runtime(dialect_.store_version), fmt::arg("table", versions_table_.table),
                     fmt::arg("hex_name", hex_name), fmt::arg("version", version));
}

std::string migrator::get_script() const {
  std::string script = versions_table_.statement + ";\n";
  for (const migration& step : group_.migrations) {
    fmt::format_to(std::back_inserter(script), "-- {}, version {}\n", group_.name, step.version);
    for (const schema_change& change : step.schema_changes) script += change.statement + ";\n";
    for (const std::string& statement : step.data_changes) script += statement + ";\n";
    script += make_version_statement(step.version) + ";\n";
  }
  return script;
}

}  // namespace trestle::sql
