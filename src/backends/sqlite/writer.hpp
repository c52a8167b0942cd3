#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "backends/sqlite/connection.hpp"
#include "ports/call_context.hpp"
#include "sql/session.hpp"

namespace trestle::sqlite {

/// Group commit on one connection. The caller at the front of the queue is the leader: it takes the
/// write lock, and runs the bodies of all queued callers, each in a savepoint, so that each
/// succeeds or fails independently. Thread-safe.
class writer {
 public:
  explicit writer(connection& target) : connection_{target} {}

  /// Implements `sql::database::run_transaction`. Cancelling `context` ends the wait for the queue
  /// and for the write lock. A body that has been taken into a transaction is awaited.
  sql::transaction_end write(const ports::call_context& context,
                             sql::database::transaction_body body);

  /// Runs `body` between transactions, for a database that has no other connection.
  void read(sql::database::work body);

 private:
  struct request;

  // These require `mutex_`, which the first two release while they wait.
  void wait_for_leadership(const ports::call_context& context, std::unique_lock<std::mutex>& lock,
                           request& own);
  void lead_group(const ports::call_context& context, std::unique_lock<std::mutex>& lock);
  void select_group();
  void finish_front_request(std::exception_ptr failure);

  /// Returns the failure of the whole transaction, if any.
  std::exception_ptr commit_group(const ports::call_context& context) noexcept;
  void run_in_savepoint(request& member);

  connection& connection_;
  std::recursive_mutex connection_mutex_;  // Guards `connection_` and `group_`.
  std::vector<request*> group_;

  std::mutex mutex_;  // Guards all members below. Locked after `connection_mutex_`.
  std::deque<request*> queue_;
  std::uint64_t request_count_ = 0;
  std::thread::id leader_;
};

}  // namespace trestle::sqlite
