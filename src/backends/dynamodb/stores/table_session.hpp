#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "backends/dynamodb/stores/item_write.hpp"
#include "backends/dynamodb/stores/keys.hpp"
#include "json/document.hpp"
#include "ports/item_service.hpp"
#include "protocol/batch_scheduler.hpp"
#include "protocol/table_client.hpp"
#include "runtime/runtime.hpp"
#include "trestle/detail/function_ref.hpp"

namespace trestle::dynamodb {

/// The queue table's name, and what its requests need.
struct table_resources {
  std::string name;
  std::shared_ptr<ports::item_service> items;
  std::shared_ptr<trestle::runtime> runtime;
  std::chrono::milliseconds batch_stall_timeout;
};

/// Sends the requests of one call to the queue table, with that call's context. Every request must
/// be idempotent. Thread-safe, and cheap to copy.
class table_session {
 public:
  /// A task of a parallel loop. Its session has a share of the loop's concurrency, so that nested
  /// loops together stay within the service's limit.
  using task = detail::function_ref<void(const table_session&, std::size_t index)>;

  /// `table` must outlive the session.
  table_session(const table_resources& table, ports::call_context context);

  [[nodiscard]] const std::string& get_table_name() const { return table_->name; }
  [[nodiscard]] const ports::call_context& get_context() const { return context_; }
  [[nodiscard]] table_session with_context(ports::call_context context) const;
  [[nodiscard]] service_time get_time() const;

  /// Returns an open object that has the member TableName.
  [[nodiscard]] json::writer begin_request() const;
  /// Closes the top-level object of `request`, and sends it.
  [[nodiscard]] ports::item_reply send_request(protocol::operation operation,
                                               json::writer request) const;
  /// A strongly consistent GetItem.
  [[nodiscard]] ports::item_reply send_get(const item_key& key) const;
  [[nodiscard]] ports::item_reply send_write(const item_write& write) const;
  /// A TransactWriteItems on any tables, with a new idempotency token.
  [[nodiscard]] ports::item_reply send_transaction(std::span<const std::string> items) const;
  /// Throws `error` unless `reply` is a success.
  [[nodiscard]] json::document parse_reply(const ports::item_reply& reply) const;

  /// Runs `work` for each index below `count`, and rethrows the first exception.
  void run_parallel(std::size_t count, task work) const;
  /// The same for bulk work. A task that is throttled is called again, so it must be resumable,
  /// with adaptive concurrency and until nothing has progressed for `batch_stall_timeout`.
  void run_bulk(std::size_t count, task work) const;

  [[nodiscard]] protocol::batch_scheduler make_scheduler() const;
  /// The result must not outlive this session.
  [[nodiscard]] protocol::table_client make_client() const;

 private:
  [[nodiscard]] table_session divide_concurrency(std::size_t task_count) const;

  const table_resources* table_;
  ports::call_context context_;
  std::size_t concurrency_;
};

}  // namespace trestle::dynamodb
