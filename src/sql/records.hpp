#pragma once

#include <chrono>
#include <cstddef>
#include <string_view>

#include "engine/request.hpp"
#include "engine/tables/catalog.hpp"
#include "ports/item_service.hpp"
#include "sql/record_clock.hpp"
#include "sql/record_maintenance.hpp"
#include "sql/rows.hpp"
#include "sql/storage.hpp"

namespace trestle::sql {

/// Records on a SQL database: opens the transaction that each request needs, and runs the engine
/// in it. A read never writes, nor creates the SQL tables. Thread-safe.
///
/// To write records in a transaction of your own:
///
///     const engine::request writes = records.prepare_request(context, "TransactWriteItems", body);
///     database.write(context, [&](session& writer) { reply = records.apply_request(writes,
///     writer); });
class record_service final : public ports::item_service {
 public:
  explicit record_service(const storage& source) : tables_{source} {}

  ports::item_reply call(const ports::item_request& request) override;
  [[nodiscard]] std::chrono::system_clock::time_point get_time() const override {
    return clock_.get_time();
  }
  void synchronize_clock(const ports::call_context& context) override {
    clock_.synchronize(context);
  }
  [[nodiscard]] std::size_t get_concurrency() const noexcept override;
  void resume_maintenance(std::string_view table) override;

  /// Parses a request, and creates the SQL tables if it writes. Call it outside any transaction.
  [[nodiscard]] engine::request prepare_request(const ports::call_context& context,
                                                std::string_view operation, std::string_view body);

  /// Executes `request` in `transaction`; it may be called again. An error reply has written
  /// nothing and keeps its row locks, so the transaction may still be used and committed.
  [[nodiscard]] ports::item_reply apply_request(const engine::request& request,
                                                session& transaction);

 private:
  [[nodiscard]] ports::item_reply execute_request(const engine::request& request,
                                                  session& transaction);
  [[nodiscard]] ports::item_reply execute_read(const ports::call_context& context,
                                               const engine::request& request);
  [[nodiscard]] ports::item_reply execute_write(const ports::call_context& context,
                                                const engine::request& request);

  row_tables tables_;
  record_clock clock_{tables_.storage};
  engine::catalog catalog_;
  record_maintenance maintenance_{tables_, catalog_};
};

}  // namespace trestle::sql
