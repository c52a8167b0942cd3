#include <gtest/gtest.h>
#include <sqlite3.h>
#include <unistd.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "backends/sqlite/external_session.hpp"
#include "fixture.hpp"
#include "support/sql.hpp"
#include "support/test_thread.hpp"
#include "trestle/database.hpp"
#include "trestle/queue.hpp"
#include "trestle/sqlite.hpp"

namespace trestle::testing {
namespace {

using namespace std::chrono_literals;

/// Replaces two VFS methods of one connection, to force the timing of the WAL-reset bug.
class checkpoint_interceptor {
 public:
  /// Runs once, after the next commit releases its locks and before its checkpoint.
  static inline std::function<void()> after_commit;
  /// Runs once after that, when a checkpoint has just read a changed WAL header.
  static inline std::function<void()> after_header_read;

  static void install(sqlite3* handle) {
    sqlite3_file* file = nullptr;
    sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
    has_committed = false;
    real_methods = file->pMethods;
    methods = *real_methods;
    methods.xShmLock = [](sqlite3_file* target, int first, int count, int flags) {
      const int result = real_methods->xShmLock(target, first, count, flags);
      // A commit releases the write lock, which is lock 0, and then its read lock.
      const bool is_unlock = (flags & SQLITE_SHM_UNLOCK) != 0;
      if (std::exchange(has_committed, is_unlock && first == 0) && is_unlock)
        run_once(after_commit);
      return result;
    };
    methods.xUnfetch = [](sqlite3_file* target, sqlite3_int64 offset, void* page) {
      if (!after_commit) run_once(after_header_read);
      return real_methods->xUnfetch(target, offset, page);
    };
    file->pMethods = &methods;
  }

 private:
  static void run_once(std::function<void()>& callback) {
    if (const auto function = std::exchange(callback, nullptr)) report_exceptions(function);
  }

  static inline const sqlite3_io_methods* real_methods = nullptr;
  static inline sqlite3_io_methods methods{};
  static inline bool has_committed = false;
};

class sqlite_checkpoint : public sqlite_file {
 protected:
  /// Pushes while a checkpoint of the application's connection begins. Returns how many of the
  /// acknowledged pushes are missing after all connections have closed.
  [[nodiscard]] std::int64_t count_lost_pushes() const {
    std::int64_t acknowledged_count = 0;
    {
      auto jobs = open(url + "?busy_timeout=20ms").queue<std::string>("jobs");
      const auto push = [&] {
        try {
          jobs.push("payload");
          ++acknowledged_count;
        } catch (const error& failure) {
          EXPECT_EQ(failure.code(), errc::contention);
        }
      };
      push();
      const auto application = open_external_handle();
      EXPECT_EQ(execute_script(application.get(), "CREATE TABLE documents (body)"), SQLITE_OK);
      std::ignore = join(application.get());
      checkpoint_interceptor::install(application.get());
      // The first push copies the whole log, so that the second restarts it.
      checkpoint_interceptor::after_commit = push;
      checkpoint_interceptor::after_header_read = push;
      EXPECT_EQ(execute_script(application.get(), "INSERT INTO documents VALUES (zeroblob(5e6))"),
                SQLITE_OK);
      EXPECT_FALSE(std::exchange(checkpoint_interceptor::after_header_read, nullptr));
      for (int count = 0; count < 50; ++count) push();
    }
    EXPECT_GT(acknowledged_count, 50);
    return acknowledged_count -
           std::stoll(query_text(*open_sql(url), "SELECT count(*) FROM trestle_jobs"));
  }
};

TEST_F(sqlite_checkpoint, a_joined_connection_loses_no_concurrent_push) {
  EXPECT_EQ(count_lost_pushes(), 0);
}

TEST_F(sqlite_checkpoint, a_restart_that_cannot_get_the_write_lock_loses_no_commit) {
  {
    const auto db = open_sql(url);
    execute_sql(*db, "CREATE TABLE documents (body)");
    execute_sql(*db, "CREATE TABLE events (body)");
    const auto handle = open_external_handle();
    sqlite::external_session other{handle.get()};
    other.execute("PRAGMA wal_autocheckpoint = 0");
    const auto insert_event = [&] { other.execute("INSERT INTO events VALUES (1)"); };
    db->write({}, [](sql::session& writer) {
      checkpoint_interceptor::install(dynamic_cast<sqlite::external_session&>(writer).get_handle());
    });
    checkpoint_interceptor::after_commit = [&] {
      insert_event();
      other.execute("PRAGMA wal_checkpoint");
      other.execute("BEGIN IMMEDIATE");
      insert_event();
    };
    checkpoint_interceptor::after_header_read = [&] { other.execute("COMMIT"); };
    execute_sql(*db, "INSERT INTO documents VALUES (zeroblob(34e6))");
    ASSERT_FALSE(checkpoint_interceptor::after_commit);
    if (std::exchange(checkpoint_interceptor::after_header_read, nullptr)) other.execute("COMMIT");
    for (int count = 0; count < 50; ++count) insert_event();
  }
  EXPECT_EQ(query_text(*open_sql(url), "SELECT count(*) FROM events"), "52");
}

TEST_F(sqlite_checkpoint, join_keeps_the_applications_threshold_and_hook) {
  std::ignore = open_sql(url);
  const auto joined = open_external_handle();
  execute_script(joined.get(), "PRAGMA wal_autocheckpoint = 100; CREATE TABLE documents (body)");
  for (int count = 0; count < 2; ++count) std::ignore = join(joined.get());
  execute_script(joined.get(), "INSERT INTO documents VALUES (zeroblob(200000))");
  EXPECT_LT(std::filesystem::file_size(path), 200'000);
  execute_script(joined.get(), "INSERT INTO documents VALUES (zeroblob(300000))");
  EXPECT_GT(std::filesystem::file_size(path), 500'000);

  int commit_count = 0;
  const auto count_commit = [](void* count, sqlite3*, const char*, int) {
    ++*static_cast<int*>(count);
    return SQLITE_OK;
  };
  sqlite3_wal_hook(joined.get(), count_commit, &commit_count);
  std::ignore = join(joined.get());
  execute_script(joined.get(), "DELETE FROM documents");
  EXPECT_EQ(commit_count, 1);
}

TEST_F(sqlite_checkpoint, overlapping_reads_do_not_grow_the_log_without_bound) {
  const auto db = open_sql(url);
  execute_sql(*db, "CREATE TABLE t AS SELECT 0 AS body");
  std::vector<test_thread> readers(4);
  for (auto& reader : readers) {
    reader = test_thread{[&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        db->read({}, [](sql::session& snapshot) {
          std::ignore = query_text(snapshot, "SELECT count(*) FROM t");
          std::this_thread::sleep_for(15ms);
        });
      }
    }};
  }
  for (int count = 0; count < 150; ++count) execute_sql(*db, "UPDATE t SET body = randomblob(1e6)");
  EXPECT_LT(std::filesystem::file_size(path.string() + "-wal"), 120'000'000);
}

TEST_F(sqlite_checkpoint, no_connection_can_write_during_a_checkpoint) {
  const auto db = open_sql(url);
  execute_sql(*db, "CREATE TABLE t (body)");
  const auto other = open_external_handle();
  ASSERT_EQ(execute_script(other.get(), "SELECT * FROM t"), SQLITE_OK);
  // In WAL mode, only a checkpoint writes to the main file.
  static std::function<void(int)> on_write;
  std::optional<int> begin_result;
  on_write = [&](int descriptor) {
    if (begin_result ||
        !std::filesystem::equivalent("/proc/self/fd/" + std::to_string(descriptor), path)) {
      return;
    }
    begin_result = execute_script(other.get(), "BEGIN IMMEDIATE; ROLLBACK");
  };
  const auto intercept_write =
      +[](int descriptor, const void* data, std::size_t size, off_t offset) {
        on_write(descriptor);
        return pwrite(descriptor, data, size, offset);
      };
  sqlite3_vfs* const vfs = sqlite3_vfs_find(nullptr);
  const char* const name = vfs->xGetSystemCall(vfs, "pwrite") != nullptr ? "pwrite" : "pwrite64";
  vfs->xSetSystemCall(vfs, name, reinterpret_cast<sqlite3_syscall_ptr>(intercept_write));
  execute_sql(*db, "INSERT INTO t VALUES (zeroblob(5e6))");
  vfs->xSetSystemCall(vfs, name, nullptr);
  EXPECT_EQ(begin_result, SQLITE_BUSY);
  EXPECT_GT(std::filesystem::file_size(path), 5'000'000);
}

}  // namespace
}  // namespace trestle::testing
