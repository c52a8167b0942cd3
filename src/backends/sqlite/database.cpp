#include "backends/sqlite/database.hpp"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <system_error>

#include "backends/sqlite/dialect.hpp"
#include "backends/sqlite/errors.hpp"
#include "core/fail.hpp"
#include "sql/cancellation.hpp"

namespace trestle::sqlite {
namespace {

constexpr std::int32_t application_id = 0x5452534c;  // "TRSL"
constexpr std::chrono::milliseconds min_pool_timeout = std::chrono::seconds{30};

bool is_zero(sql::session& session, std::string_view statement) {
  bool result = false;
  session.query(statement, {}, [&](const sql::row& row) { return result = row.integer(0) == 0; });
  return result;
}

}  // namespace

database::database(const settings& requested)
    : busy_timeout_{requested.busy_timeout},
      path_{register_open_file(requested.path)},
      file_format_{get_dialect(), requested.table_prefix, {"file", {{.version = 1}}}},
      write_connection_{{}, *path_, access_mode::write, busy_timeout_},
      writer_{write_connection_},
      readers_{requested.pool_size, std::max(busy_timeout_, min_pool_timeout)} {
  if (*path_ != in_memory) open_file();
}

void database::open_file() {
  sql::session& session = write_connection_.get_session();
  // Throws for a newer format, before anything is changed.
  needs_file_format_ = !file_format_.is_current(session);
  if (write_connection_.is_read_only()) {
    page_ = std::unexpected{"the database is read-only"};
    return;
  }
  try {
    page_ = map_shared_page(*path_);
    write_connection_.set_shared_page(*page_);
  } catch (const std::system_error& failure) {
    page_ = std::unexpected{
        fmt::format("cannot use {}: {}", quote_path(*path_ + "-wake"), failure.what())};
  }
  if (needs_file_format_ && is_zero(session, "PRAGMA page_count")) store_file_format({});
  update_side_file_permissions(*path_);
}

void database::store_file_format(const ports::call_context& context) {
  writer_.write(context, [&](sql::session& session) {
    // A file that the application created, or has marked, keeps its identity.
    if (is_zero(session, "SELECT count(*) FROM sqlite_schema") &&
        is_zero(session, "PRAGMA application_id")) {
      session.execute(fmt::format("PRAGMA application_id = {}", application_id));
    }
    file_format_.migrate_in_transaction(session);
    return sql::transaction_end::commit;
  });
  needs_file_format_ = false;
}

void database::read(const ports::call_context& context, work body) {
  if (*path_ == in_memory) return read_latest(context, body);
  run_on_reader(context, [&](connection& reader) {
    reader.get_session().execute("BEGIN");
    try {
      body(reader.get_session());
      reader.get_session().execute("COMMIT");
    } catch (...) {
      reader.roll_back();
      throw;
    }
  });
}

void database::read_latest(const ports::call_context& context, work body) {
  if (*path_ != in_memory) {
    return run_on_reader(context, [&](connection& reader) { body(reader.get_session()); });
  }
  origin_.check_process();
  sql::throw_if_cancelled(context);
  writer_.read(body);
}

sql::transaction_end database::run_transaction(const ports::call_context& context,
                                               transaction_body body) {
  origin_.check_process();
  sql::throw_if_cancelled(context);
  if (needs_file_format_) store_file_format(context);
  return writer_.write(context, body);
}

void database::run_on_reader(const ports::call_context& context,
                             detail::function_ref<void(connection&)> body) {
  origin_.check_process();
  sql::throw_if_cancelled(context);
  sql::pool<connection>::pooled_connection pooled{readers_, context};
  if (!pooled.connection) {
    pooled.connection =
        std::make_unique<connection>(context, *path_, access_mode::read, busy_timeout_);
  }
  pooled.connection->run_with_context(context, [&] { body(*pooled.connection); });
}

}  // namespace trestle::sqlite
