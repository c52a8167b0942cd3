#include "backends/sqlite/connection.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <optional>
#include <tuple>

#include "backends/sqlite/errors.hpp"
#include "backends/sqlite/path.hpp"
#include "core/backoff.hpp"
#include "core/fail.hpp"
#include "sql/cancellation.hpp"

namespace trestle::sqlite {
namespace {

using namespace std::chrono_literals;

// SQLite has no queue for its write lock, so a busy process could starve the others. One that has
// waited for `starvation_threshold` sets a flag, and the next writer yields for longer than it
// pauses.
constexpr auto starvation_threshold = 2ms;
constexpr auto short_pause = 200us;
constexpr auto yield_duration = 300us;
// After this long the lock's holder is slow, and frequent attempts only waste CPU time.
constexpr auto slow_holder_threshold = 250ms;
constexpr auto long_pause = 2ms;

// The log restarts only while no reader uses it, which never happens if reads overlap. So at each
// multiple of `restart_page_count` the checkpoint waits for the readers.
constexpr int checkpoint_page_count = 1000;
constexpr int restart_page_count = 8000;
constexpr std::chrono::milliseconds checkpoint_timeout = 250ms;

}  // namespace

connection::connection(const ports::call_context& context, const std::string& path,
                       access_mode mode, std::chrono::milliseconds busy_timeout)
    : busy_timeout_{busy_timeout},
      needs_wal_switch_{path != in_memory},
      handle_{open_handle(path, mode)},
      session_{handle_.get()},
      checkpointer_{handle_.get()} {
  sqlite3_busy_handler(
      handle_.get(),
      [](void* argument, int attempt) {
        auto& self = *static_cast<connection*>(argument);
        if (attempt == 0) self.busy_start_time_ = steady_clock::now();
        return self.pause_for_lock(self.busy_start_time_, self.busy_timeout_) ? 1 : 0;
      },
      this);
  sqlite3_wal_hook(
      handle_.get(),
      [](void* self, sqlite3*, const char*, int page_count) {
        static_cast<connection*>(self)->checkpoint_if_due(page_count);
        return SQLITE_OK;
      },
      this);
  run_with_context(context, [&] {
    session_.execute("PRAGMA synchronous = FULL");
    session_.execute("PRAGMA fullfsync = ON");
    session_.execute("PRAGMA cache_size = -8192");
    session_.execute("PRAGMA journal_size_limit = 67108864");
    // Savepoints would otherwise spill into temporary files.
    session_.execute("PRAGMA temp_store = MEMORY");
    if (mode == access_mode::read) session_.execute("PRAGMA query_only = ON");
  });
}

bool connection::is_read_only() const noexcept {
  return sqlite3_db_readonly(handle_.get(), "main") == 1;
}

void connection::run_with_context(const ports::call_context& context,
                                  detail::function_ref<void()> body) {
  struct context_restorer {
    const ports::call_context*& current;
    const ports::call_context* previous;
    ~context_restorer() { current = previous; }
  };
  const context_restorer restorer{context_, std::exchange(context_, &context)};
  try {
    body();
  } catch (const error& failure) {
    if (failure.code() != errc::contention || !context.is_cancelled()) throw;
    fail(errc::contention, "{} while another connection held the database's lock",
         sql::describe_cancellation(context));
  }
}

void connection::begin_write(const ports::call_context& context) {
  run_with_context(context, [&] {
    if (needs_wal_switch_) enable_wal();
    if (page_ && page_->is_writer_starving.exchange(0) != 0) {
      std::ignore = sql::sleep_unless_cancelled(context, yield_duration);
    }
    session_.execute("BEGIN IMMEDIATE");
    if (page_) page_->is_writer_starving = 0;
  });
}

void connection::roll_back() noexcept {
  if (session_.in_transaction()) sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void connection::enable_wal() {
  bool is_wal = false;
  const auto read_mode = [&](const sql::row& row) {
    is_wal = row.bytes(0) == "wal";
    return true;
  };
  // The switch upgrades a read lock, for which SQLite does not call the busy handler.
  for (const time_point start_time = steady_clock::now();;) {
    try {
      external_session{handle_.get()}.query("PRAGMA journal_mode = WAL", {}, read_mode);
      break;
    } catch (const error& failure) {
      if (failure.code() != errc::contention || !pause_for_lock(start_time, busy_timeout_)) throw;
    }
  }
  needs_wal_switch_ = !is_wal;
  if (is_wal) return;
  fail(errc::unsupported, "{} is on a file system that does not support write-ahead logging",
       quote_path(sqlite3_db_filename(handle_.get(), "main")));
}

bool connection::pause_for_lock(time_point start_time, std::chrono::milliseconds timeout) noexcept {
  const auto elapsed =
      std::chrono::floor<std::chrono::milliseconds>(steady_clock::now() - start_time);
  if (elapsed >= timeout) return false;
  if (page_ && elapsed >= starvation_threshold) page_->is_writer_starving = 1;
  const std::chrono::microseconds max_pause =
      elapsed < slow_holder_threshold ? short_pause : long_pause;
  return sql::sleep_unless_cancelled(context_ != nullptr ? *context_ : ports::call_context{},
                                     get_backoff(0, max_pause, max_pause));
}

void connection::checkpoint_if_due(int page_count) noexcept {
  const int previous_count = std::exchange(log_page_count_, page_count);
  if (page_count < checkpoint_page_count) return;
  const bool needs_restart = page_count / restart_page_count > previous_count / restart_page_count;
  // The timeout starts with the first wait: copying the pages can take longer than all of it.
  std::optional<time_point> start_time;
  checkpointer_.run_checkpoint(
      needs_restart ? checkpoint_goal::restart_log : checkpoint_goal::copy_pages, [&] {
        if (!start_time) start_time = steady_clock::now();
        return pause_for_lock(*start_time, std::min(busy_timeout_, checkpoint_timeout));
      });
}

}  // namespace trestle::sqlite
