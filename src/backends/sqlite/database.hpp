#pragma once

#include <atomic>
#include <chrono>
#include <expected>
#include <memory>
#include <string>

#include "backends/sqlite/connection.hpp"
#include "backends/sqlite/path.hpp"
#include "backends/sqlite/settings.hpp"
#include "backends/sqlite/writer.hpp"
#include "runtime/fork_guard.hpp"
#include "sql/migrations.hpp"
#include "sql/pool.hpp"
#include "sql/session.hpp"

namespace trestle::sqlite {

/// One SQLite database: one connection for writes, and a pool for reads. Create it with
/// `make_process_bound`.
class database final : public sql::database {
 public:
  /// The page that this process shares with the others that use the file, or why it is unavailable.
  /// It is null for an in-memory database.
  using page_result = std::expected<std::shared_ptr<shared_page>, std::string>;

  /// Creates the file if it is missing. A file with content is not changed until the first write.
  explicit database(const settings& requested);

  void read(const ports::call_context& context, work body) override;
  void read_latest(const ports::call_context& context, work body) override;
  sql::transaction_end run_transaction(const ports::call_context& context,
                                       transaction_body body) override;

  /// Absolute and without symbolic links, or `in_memory`.
  [[nodiscard]] const std::string& get_path() const noexcept { return *path_; }
  [[nodiscard]] const page_result& get_shared_page() const noexcept { return page_; }

 private:
  void open_file();
  void store_file_format(const ports::call_context& context);
  void run_on_reader(const ports::call_context& context,
                     detail::function_ref<void(connection&)> body);

  fork_guard origin_;
  std::chrono::milliseconds busy_timeout_;
  std::shared_ptr<const std::string> path_;
  sql::migrator file_format_;
  connection write_connection_;
  writer writer_;
  sql::pool<connection> readers_;
  page_result page_;
  std::atomic<bool> needs_file_format_ = false;
};

}  // namespace trestle::sqlite
