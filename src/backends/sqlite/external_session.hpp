#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "sql/commit_actions.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace trestle::sqlite {

/// Runs statements on a handle that it does not own, such as the application's, in whatever
/// transaction is open on it. Changes none of its settings, and must be destroyed before it closes.
/// It cannot see the commit: the owner of the transaction runs `take_commit_actions()` afterwards.
class external_session final : public sql::collecting_session {
 public:
  explicit external_session(sqlite3* handle);

  sql::effect execute(std::string_view statement, sql::parameters values = {}) override;
  void defer(std::string_view statement, sql::parameters values = {}) override;
  void query(std::string_view statement, sql::parameters values,
             detail::function_ref<bool(const sql::row&)> visit) override;

  [[nodiscard]] bool in_transaction() const noexcept;
  [[nodiscard]] sqlite3* get_handle() const noexcept { return handle_; }

 private:
  struct finalizer {
    void operator()(sqlite3_stmt* statement) const noexcept;
  };
  struct text_hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const noexcept;
  };

  sqlite3_stmt* get_prepared_statement(std::string_view statement);

  sqlite3* handle_;
  std::unordered_map<std::string, std::unique_ptr<sqlite3_stmt, finalizer>, text_hash,
                     std::equal_to<>>
      statements_;
};

}  // namespace trestle::sqlite
