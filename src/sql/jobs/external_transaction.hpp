#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/fail.hpp"
#include "ports/job_store.hpp"
#include "sql/jobs/store.hpp"

namespace trestle::sql::jobs {

/// The application's transaction on its own `Handle`, on which an `ExternalSession` runs
/// statements.
template <class ExternalSession, class Handle>
class external_transaction final : public ports::external_transaction {
 public:
  explicit external_transaction(Handle* connection) : connection_{connection} {
    if (connection == nullptr) fail(errc::invalid_argument, "the connection to join is null");
  }

  std::vector<push_result> push(const ports::call_context& context, ports::job_store& target,
                                const ports::queue_id& queue, std::string_view producer,
                                std::span<const ports::new_job> jobs) override {
    auto* const sql_store = dynamic_cast<store*>(&target);
    if (sql_store == nullptr) {
      fail(errc::unsupported, "queue {} is not in a SQL database", quote_excerpt(queue.name));
    }
    // One for each push, so that no prepared statement remains on a connection that may be closed.
    ExternalSession external{connection_};
    if (!external.in_transaction()) {
      fail(errc::invalid_argument, "queue {}: the connection has no open transaction to push in",
           quote_excerpt(queue.name));
    }
    return sql_store->push_external(context, external, {queue.name, producer, jobs});
  }

 private:
  Handle* connection_;
};

}  // namespace trestle::sql::jobs
