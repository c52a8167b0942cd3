#include "adopt/java_queue.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "backends/mysql/database.hpp"
#include "command_error.hpp"
#include "core/fail.hpp"
#include "sql/settings.hpp"

namespace trestle::cli {
namespace {

std::shared_ptr<sql::database> connect_to_source([[maybe_unused]] url& location) {
  if (location.scheme != "mysql" && location.scheme != "mariadb") {
    reject_input("a db-patterns table is in MySQL or MariaDB: give its URL with --from");
  }
#ifdef TRESTLE_WITH_MYSQL
  // The URL may be the one that trestle's own tables are opened with.
  const backends::sql_settings ignored_settings{location};
  const mysql::settings server{location};
  location.reject_unknown_parameters();
  return make_process_bound<mysql::database>(server, runtime::create());
#else
  fail(errc::unsupported,
       "this build has no mysql backend: turn on the CMake option TRESTLE_WITH_MYSQL");
#endif
}

std::string quote_identifier(std::string_view name) {
  std::string out = "`";
  for (const char character : name) out.append(character == '`' ? 2 : 1, character);
  return out += '`';
}

/// Each column's name, in lower case, between spaces.
std::string read_column_names(sql::database& server, std::string_view table) {
  std::string columns = " ";
  server.read_latest({}, [&](sql::session& session) {
    session.query("SHOW COLUMNS FROM " + quote_identifier(table), {}, [&](const sql::row& found) {
      for (const char character : found.bytes(0))
        columns +=
            character >= 'A' && character <= 'Z' ? static_cast<char>(character | ' ') : character;
      columns += ' ';
      return true;
    });
  });
  return columns;
}

/// Indexes in the select list.
enum column : std::uint8_t { id, queue_name, value, priority, status, delayed_to, inserted };

constexpr std::string_view name_in_utf8 = "CAST(CONVERT(queue_name USING utf8mb4) AS BINARY)";

std::string make_select_list(std::string_view table, std::string_view columns) {
  const auto has_column = [&](std::string_view name) {
    return columns.contains(fmt::format(" {} ", name));
  };
  for (const std::string_view required : {"id", "queue_name", "acquired", "value"}) {
    if (!has_column(required))
      reject_input("{} is no db-patterns table: it lacks {}", quote_excerpt(table), required);
  }
  // Text is read as UTF-8, and times as instants, whatever the table and the session use.
  return fmt::format(
      "id, {}, value, {}, {}, {}, {}", name_in_utf8, has_column("priority") ? "priority" : "0",
      has_column("status") ? "CAST(CONVERT(status USING utf8mb4) AS BINARY)" : "''",
      has_column("delayed_to") ? "CEILING(UNIX_TIMESTAMP(delayed_to) * 1000)" : "NULL",
      has_column("inserted") ? "UNIX_TIMESTAMP(inserted)" : "''");
}

pending_row read_row(const sql::row& found) {
  using limits = std::numeric_limits<std::int32_t>;
  pending_row row{.id = found.integer(id),
                  .queue = std::string{found.bytes(queue_name)},
                  .payload = std::string{found.bytes(value)},
                  .options = {.status = std::string{found.bytes(status)}},
                  .inserted = std::string{found.bytes(inserted)}};
  row.options.priority = static_cast<std::int32_t>(
      -std::clamp<std::int64_t>(found.integer(priority), -limits::max(), limits::max()));
  if (!found.is_null(delayed_to)) {
    row.options.at = timestamp{std::chrono::milliseconds{found.integer(delayed_to)}};
  }
  return row;
}

}  // namespace

java_queue::java_queue(std::string_view location, std::string_view table, std::string queue)
    : queue_{std::move(queue)} {
  url parsed{location};
  server_ = connect_to_source(parsed);
  name_ = fmt::format("{}.{}", parsed.path.substr(parsed.path.rfind('/') + 1), table);
  pending_clauses_ =
      fmt::format("FROM {} WHERE acquired IS NULL AND id > ? AND ? IN (_binary '', {})",
                  quote_identifier(table), name_in_utf8);
  select_statement_ =
      fmt::format("SELECT {} {} ORDER BY id LIMIT 25",
                  make_select_list(table, read_column_names(*server_, table)), pending_clauses_);
}

std::int64_t java_queue::count_rows() const {
  std::int64_t count = 0;
  server_->read_latest({}, [&](sql::session& session) {
    session.query("SELECT COUNT(*) " + pending_clauses_,
                  std::array<sql::parameter, 2>{last_id_, queue_}, [&](const sql::row& found) {
                    count = found.integer(0);
                    return true;
                  });
  });
  return count;
}

std::vector<pending_row> java_queue::read_next_rows() {
  constexpr std::size_t max_batch_bytes = std::size_t{256} << 10;
  std::vector<pending_row> rows;
  server_->read_latest({}, [&](sql::session& session) {
    rows.clear();
    std::size_t bytes = 0;
    session.query(select_statement_, std::array<sql::parameter, 2>{last_id_, queue_},
                  [&](const sql::row& found) {
                    bytes += found.bytes(value).size();
                    if (bytes > max_batch_bytes && !rows.empty()) return false;
                    rows.push_back(read_row(found));
                    return true;
                  });
  });
  if (!rows.empty()) last_id_ = rows.back().id;
  return rows;
}

}  // namespace trestle::cli
