#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ports/condition_store.hpp"
#include "sql/migrations.hpp"
#include "sql/storage.hpp"

namespace trestle::sql {

/// The statements on the waiters table that differ between dialects.
struct waiter_statements {
  std::vector<migration> migrations;
  /// Sets the state of the oldest waiters of a condition. Its parameters are the new state, the
  /// name, the minimum state, the exclusive maximum state, and the row limit.
  std::string update_oldest;
};

/// Stores waiter lists in the table `<prefix>waiters`, which it creates on the first write.
/// `notifier_ddl` is appended to the result of `get_ddl`.
[[nodiscard]] std::shared_ptr<ports::condition_store> make_condition_store(
    const storage& source, std::string notifier_ddl);

}  // namespace trestle::sql
