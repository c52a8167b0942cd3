#pragma once

#include <cstdint>

#include "backends/sqlite/handle.hpp"
#include "trestle/detail/function_ref.hpp"

struct sqlite3_file;

// Before SQLite 3.51.3, a checkpoint loses commits if another connection restarts the log just as
// it begins: the "WAL-reset bug". A guarded checkpoint holds the write lock throughout. SQLite's
// FULL and RESTART modes are no substitute, because they run without the lock when they cannot get
// it.
namespace trestle::sqlite {

enum class checkpoint_goal : std::uint8_t {
  copy_pages,   ///< Copies the pages that no reader prevents from being copied.
  restart_log,  ///< Also waits for the readers, so that the next write restarts the log.
};

/// Runs guarded checkpoints on the main database of one handle, which is in WAL mode.
class checkpointer {
 public:
  explicit checkpointer(sqlite3* handle) : handle_{handle} {}

  /// Call outside a transaction. While a lock is busy it calls `wait_for_lock`, and gives up if
  /// that returns false. A failure only leaves the log for a later checkpoint.
  void run_checkpoint(checkpoint_goal goal, detail::function_ref<bool()> wait_for_lock) noexcept;

 private:
  /// Null if the log's locks are not accessible at the moment.
  [[nodiscard]] sqlite3_file* open_lock_file() noexcept;

  sqlite3* handle_;
  /// Holds the locks. SQLite itself takes and releases those of `handle_`.
  unique_handle lock_handle_;
};

/// Replaces the automatic checkpoint of an application's `handle` by a guarded one with the same
/// threshold. Does nothing if `handle` has no automatic checkpoint, or if SQLite has the fix.
void guard_automatic_checkpoint(sqlite3* handle);

}  // namespace trestle::sqlite
