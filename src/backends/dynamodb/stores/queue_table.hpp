#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "backends/dynamodb/stores/migrations.hpp"
#include "backends/dynamodb/stores/table_session.hpp"
#include "ports/call_context.hpp"

namespace trestle::dynamodb {

/// The one table that holds every queue and condition. Thread-safe.
class queue_table {
 public:
  /// Makes no request.
  queue_table(table_resources resources, std::vector<migration> migrations);

  /// The first call creates or migrates the table, and so also learns the service's time.
  [[nodiscard]] table_session open_write_session(const ports::call_context& context);

  /// Never writes. Returns nothing if the table has not been set up, and so holds no data. Throws
  /// `errc::unsupported` if it has a pending migration.
  [[nodiscard]] std::optional<table_session> open_read_session(const ports::call_context& context);

  /// For a transaction that has items of other tables only. Makes no request.
  [[nodiscard]] table_session open_unchecked_session(const ports::call_context& context) const {
    return {resources_, context};
  }

  [[nodiscard]] std::string get_ddl() const {
    return format_migrations(resources_.name, migrations_);
  }

 private:
  table_resources resources_;
  std::vector<migration> migrations_;
  std::atomic<bool> is_current_ = false;
};

}  // namespace trestle::dynamodb
