#include "backends/sqlite/handle.hpp"

#include <sqlite3.h>

#include <system_error>

#include "backends/sqlite/errors.hpp"
#include "core/fail.hpp"

namespace trestle::sqlite {

void handle_closer::operator()(sqlite3* handle) const noexcept { sqlite3_close_v2(handle); }

unique_handle open_handle(const std::string& path, access_mode mode) {
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_PRIVATECACHE |
                    (mode == access_mode::write ? SQLITE_OPEN_CREATE : 0);
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(path.c_str(), &opened, flags, nullptr);
  unique_handle handle{opened};
  if (result == SQLITE_OK) return handle;
  const std::error_code cause{sqlite3_system_errno(opened), std::generic_category()};
  // After failing to create a file, SQLite tries to read it, and reports only that it is missing.
  const bool cannot_create =
      mode == access_mode::write && cause == std::errc::no_such_file_or_directory;
  fail(cannot_create || cause == std::errc::permission_denied ? errc::access_denied : errc::storage,
       "cannot open {}: {} (SQLite error {})", quote_path(path),
       cannot_create ? "its directory is read-only" : cause.message(), result);
}

}  // namespace trestle::sqlite
