#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <utility>

#include "backends/sqlite/checkpoint.hpp"
#include "backends/sqlite/external_session.hpp"
#include "backends/sqlite/handle.hpp"
#include "backends/sqlite/shared_page.hpp"
#include "core/deadline.hpp"
#include "ports/call_context.hpp"
#include "trestle/detail/function_ref.hpp"

namespace trestle::sqlite {

/// An open handle with trestle's settings, for one thread at a time.
class connection {
 public:
  connection(const ports::call_context& context, const std::string& path, access_mode mode,
             std::chrono::milliseconds busy_timeout);
  connection(const connection&) = delete;
  connection& operator=(const connection&) = delete;
  ~connection() = default;

  [[nodiscard]] external_session& get_session() noexcept { return session_; }
  [[nodiscard]] bool is_read_only() const noexcept;

  /// Calls `body`, whose waits for locks end with `errc::contention` if `context` is cancelled.
  void run_with_context(const ports::call_context& context, detail::function_ref<void()> body);

  /// Makes `begin_write` fair between the processes that share `page`.
  void set_shared_page(std::shared_ptr<shared_page> page) { page_ = std::move(page); }
  /// Takes the write lock. The first call switches a file to write-ahead logging.
  void begin_write(const ports::call_context& context);
  /// Ends any open transaction.
  void roll_back() noexcept;

 private:
  void enable_wal();
  /// Pauses between attempts at a lock. Returns false once the wait must end.
  bool pause_for_lock(time_point start_time, std::chrono::milliseconds timeout) noexcept;
  void checkpoint_if_due(int page_count) noexcept;

  std::chrono::milliseconds busy_timeout_;
  /// That of the innermost `run_with_context`, or null.
  const ports::call_context* context_ = nullptr;
  time_point busy_start_time_;
  bool needs_wal_switch_;
  int log_page_count_ = 0;
  std::shared_ptr<shared_page> page_;
  unique_handle handle_;
  external_session session_;
  checkpointer checkpointer_;
};

}  // namespace trestle::sqlite
