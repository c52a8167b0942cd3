#include "backends/sqlite/errors.hpp"

#include <sqlite3.h>

#include <cstddef>
#include <system_error>
#include <utility>

#include "core/fail.hpp"

namespace trestle::sqlite {
namespace {

std::pair<errc, std::string> classify_last_error(sqlite3* handle, std::string_view file) {
  const std::string_view message = sqlite3_errmsg(handle);
  const std::string system_message = std::generic_category().message(sqlite3_system_errno(handle));
  if (sqlite3_extended_errcode(handle) == SQLITE_IOERR_FSYNC) {
    // The commit is in the log by then, and recovery after a crash would find it.
    return {errc::outcome_unknown,
            fmt::format("cannot flush {} to disk: {}", file, system_message)};
  }
  constexpr int primary_code_mask = 0xff;
  switch (sqlite3_extended_errcode(handle) & primary_code_mask) {
    case SQLITE_BUSY:
    case SQLITE_PROTOCOL:
      return {
          errc::contention,
          fmt::format("{} was locked by another connection for longer than busy_timeout", file)};
    case SQLITE_READONLY:
      return {errc::access_denied, fmt::format("{} or its directory is read-only", file)};
    case SQLITE_CANTOPEN:
    case SQLITE_PERM:
      return {errc::access_denied, fmt::format("cannot open {}: {}", file, system_message)};
    case SQLITE_NOTADB: return {errc::storage, fmt::format("{} is not a SQLite database", file)};
    case SQLITE_CORRUPT: return {errc::storage, fmt::format("{} is corrupt: {}", file, message)};
    case SQLITE_FULL:
      return {errc::storage, fmt::format("cannot write {}: the disk is full", file)};
    case SQLITE_IOERR:
      return {errc::storage, fmt::format("cannot read or write {}: {}", file, system_message)};
    case SQLITE_TOOBIG:
      return {errc::invalid_argument, fmt::format("a value is too large for {}", file)};
    default:
      // SQLite has no error code for a missing table.
      return {message.starts_with("no such table") ? errc::no_such_table : errc::storage,
              fmt::format("a statement on {} failed: {}", file, message)};
  }
}

}  // namespace

std::string quote_path(std::string_view path) {
  constexpr std::size_t max_size = 76;
  if (path.size() <= max_size) return quote_excerpt(path);
  return quote_excerpt(fmt::format("...{}", path.substr(path.size() - max_size)));
}

void throw_last_error(sqlite3* handle) {
  const char* const path = sqlite3_db_filename(handle, "main");
  auto [code, cause] = classify_last_error(
      handle, path == nullptr || *path == '\0' ? "the database" : quote_path(path));
  cause += fmt::format(" (SQLite error {})", sqlite3_extended_errcode(handle));
  if (code == errc::outcome_unknown) throw outcome_unknown{cause};
  throw error{code, cause};
}

}  // namespace trestle::sqlite
