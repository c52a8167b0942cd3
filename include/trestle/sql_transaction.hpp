#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

namespace trestle {

namespace ports {
class external_transaction;
}
namespace detail {
class queue_base;
}

/// Lets `queue::push` write through the application's own connection, so that a job exists only if
/// the application commits. Make one with `join`, from <trestle/sqlite.hpp> or <trestle/mysql.hpp>.
/// It never begins, commits or rolls back. One thread at a time may use it.
class sql_transaction {
 public:
  explicit sql_transaction(std::unique_ptr<ports::external_transaction> connection);
  sql_transaction(const sql_transaction&) = delete;
  sql_transaction& operator=(const sql_transaction&) = delete;
  /// Calls `wake_consumers`, so let it outlive the commit.
  ~sql_transaction();

  /// Call after committing. Without it, idle consumers find the jobs at their next recheck.
  void wake_consumers() noexcept;

 private:
  friend class detail::queue_base;

  std::unique_ptr<ports::external_transaction> connection_;
  /// By backend and name of each queue that has been pushed to.
  std::map<std::pair<const void*, std::string>, std::function<void()>> notifications_;
};

}  // namespace trestle
