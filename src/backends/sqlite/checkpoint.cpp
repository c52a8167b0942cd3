#include "backends/sqlite/checkpoint.hpp"

#include <sqlite3.h>

#include <exception>
#include <string_view>
#include <utility>

#include "backends/sqlite/external_session.hpp"

namespace trestle::sqlite {
namespace {

/// Consecutive locks of the WAL index, as SQLite's "WAL-mode File Format" numbers them.
struct lock_range {
  int first;
  int count;
};
constexpr lock_range write_lock{.first = 0, .count = 1};
/// Those of the readers that use the log. Lock 3 is for readers of the database file alone.
constexpr lock_range log_reader_locks{.first = 4, .count = 4};

bool try_lock(sqlite3_file* file, lock_range locks) {
  return file->pMethods->xShmLock(file, locks.first, locks.count,
                                  SQLITE_SHM_LOCK | SQLITE_SHM_EXCLUSIVE) == SQLITE_OK;
}

void unlock(sqlite3_file* file, lock_range locks) {
  file->pMethods->xShmLock(file, locks.first, locks.count,
                           SQLITE_SHM_UNLOCK | SQLITE_SHM_EXCLUSIVE);
}

bool has_log_readers(sqlite3_file* file) {
  if (!try_lock(file, log_reader_locks)) return true;
  unlock(file, log_reader_locks);
  return false;
}

/// `threshold` is a page count, not an address: a hook has no destructor to free one.
int checkpoint_after_commit(void* threshold, sqlite3* handle, const char* schema, int page_count) {
  if (page_count < reinterpret_cast<std::intptr_t>(threshold)) return SQLITE_OK;
  if (std::string_view{schema} == "main") {
    checkpointer{handle}.run_checkpoint(checkpoint_goal::copy_pages, [] { return false; });
  } else {
    sqlite3_wal_checkpoint(handle, schema);  // An attached database keeps SQLite's behaviour.
  }
  return SQLITE_OK;
}

}  // namespace

void checkpointer::run_checkpoint(checkpoint_goal goal,
                                  detail::function_ref<bool()> wait_for_lock) noexcept {
  sqlite3_file* const file = open_lock_file();
  if (file == nullptr) return;
  while (!try_lock(file, write_lock)) {
    if (!wait_for_lock()) return;
  }
  for (bool is_finished = false; !is_finished;) {
    int page_count = 0;
    int copied_count = 0;
    const int result = sqlite3_wal_checkpoint_v2(handle_, "main", SQLITE_CHECKPOINT_PASSIVE,
                                                 &page_count, &copied_count);
    is_finished = goal == checkpoint_goal::copy_pages || result != SQLITE_OK ||
                  (copied_count == page_count && !has_log_readers(file)) || !wait_for_lock();
  }
  unlock(file, write_lock);
}

sqlite3_file* checkpointer::open_lock_file() noexcept try {
  if (!lock_handle_) {
    unique_handle opened = open_handle(sqlite3_db_filename(handle_, "main"), access_mode::read);
    // The first read maps the WAL index, which holds the locks.
    external_session{opened.get()}.execute("PRAGMA schema_version");
    lock_handle_ = std::move(opened);
  }
  sqlite3_file* file = nullptr;
  sqlite3_file_control(lock_handle_.get(), "main", SQLITE_FCNTL_FILE_POINTER,
                       static_cast<void*>(&file));
  return file;
} catch (const std::exception&) {
  return nullptr;
}

void guard_automatic_checkpoint(sqlite3* handle) {
  constexpr int first_fixed_version = 3'051'003;
  if (sqlite3_libversion_number() >= first_fixed_version) return;
  // It is zero once any other hook is installed, including this one.
  std::intptr_t threshold = 0;
  external_session{handle}.query("PRAGMA wal_autocheckpoint", {}, [&](const sql::row& row) {
    threshold = row.integer(0);
    return true;
  });
  if (threshold <= 0) return;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  sqlite3_wal_hook(handle, checkpoint_after_commit, reinterpret_cast<void*>(threshold));
}

}  // namespace trestle::sqlite
