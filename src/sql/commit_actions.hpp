#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "sql/session.hpp"

namespace trestle::sql {

using commit_actions = std::vector<std::function<void()>>;

inline void run_commit_actions(const commit_actions& actions) {
  for (const auto& action : actions) action();
}

/// A session that keeps its `after_commit` actions for the code that ends the transaction.
class collecting_session : public session {
 public:
  void after_commit(std::function<void()> action) final { actions_.push_back(std::move(action)); }

  /// The actions added since the last call.
  [[nodiscard]] commit_actions take_commit_actions() noexcept {
    return std::exchange(actions_, {});
  }

 protected:
  ~collecting_session() = default;

 private:
  commit_actions actions_;
};

}  // namespace trestle::sql
