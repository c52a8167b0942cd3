#include "backends/sqlite/external_session.hpp"

#include <sqlite3.h>
#include <xxhash.h>

#include "backends/sqlite/errors.hpp"
#include "core/fail.hpp"

namespace trestle::sqlite {
namespace {

constexpr std::size_t max_cached_statement_count = 256;

/// One execution of a prepared statement, which it resets afterwards.
class cursor final : public sql::row {
 public:
  explicit cursor(sqlite3_stmt* statement) : statement_{statement} {}
  cursor(const cursor&) = delete;
  cursor& operator=(const cursor&) = delete;
  ~cursor() { sqlite3_reset(statement_); }

  void bind_parameters(sql::parameters values) {
    sql::require_parameter_count(static_cast<std::size_t>(sqlite3_bind_parameter_count(statement_)),
                                 values);
    int index = 0;
    for (const sql::parameter& value : values) {
      if (bind_value(++index, value) != SQLITE_OK) throw_last_error(sqlite3_db_handle(statement_));
    }
  }

  bool fetch_row() {
    const int result = sqlite3_step(statement_);
    if (result != SQLITE_ROW && result != SQLITE_DONE)
      throw_last_error(sqlite3_db_handle(statement_));
    return result == SQLITE_ROW;
  }

  [[nodiscard]] bool is_null(int column) const override {
    return sqlite3_column_type(statement_, column) == SQLITE_NULL;
  }
  [[nodiscard]] std::int64_t integer(int column) const override {
    return sqlite3_column_int64(statement_, column);
  }
  [[nodiscard]] std::string_view bytes(int column) const override {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
  }

 private:
  int bind_value(int index, const sql::parameter& value) {
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
      return sqlite3_bind_int64(statement_, index, *number);
    }
    if (const auto* text = std::get_if<std::string_view>(&value)) {
      // A null pointer would bind NULL rather than no bytes.
      return sqlite3_bind_blob64(statement_, index, text->empty() ? "" : text->data(), text->size(),
                                 SQLITE_STATIC);
    }
    return sqlite3_bind_null(statement_, index);
  }

  sqlite3_stmt* statement_;
};

}  // namespace

external_session::external_session(sqlite3* handle) : handle_{handle} {
  if (handle == nullptr) fail(errc::invalid_argument, "the sqlite3 handle is null");
}

sql::effect external_session::execute(std::string_view statement, sql::parameters values) {
  const std::int64_t changes_before = sqlite3_total_changes64(handle_);
  query(statement, values, [](const sql::row&) { return true; });
  // After a statement of another kind, sqlite3_changes64 still counts the one before.
  const bool changed = sqlite3_total_changes64(handle_) != changes_before;
  return {.rows = changed ? sqlite3_changes64(handle_) : 0,
          .insert_id = sqlite3_last_insert_rowid(handle_)};
}

void external_session::defer(std::string_view statement, sql::parameters values) {
  execute(statement, values);
}

void external_session::query(std::string_view statement, sql::parameters values,
                             detail::function_ref<bool(const sql::row&)> visit) {
  cursor rows{get_prepared_statement(statement)};
  rows.bind_parameters(values);
  while (rows.fetch_row() && visit(rows)) {
  }
}

bool external_session::in_transaction() const noexcept {
  return sqlite3_get_autocommit(handle_) == 0;
}

sqlite3_stmt* external_session::get_prepared_statement(std::string_view statement) {
  if (const auto found = statements_.find(statement); found != statements_.end()) {
    return found->second.get();
  }
  if (statements_.size() >= max_cached_statement_count) statements_.clear();
  sqlite3_stmt* compiled = nullptr;
  if (sqlite3_prepare_v3(handle_, statement.data(), static_cast<int>(statement.size()),
                         SQLITE_PREPARE_PERSISTENT, &compiled, nullptr) != SQLITE_OK) {
    throw_last_error(handle_);
  }
  statements_.emplace(statement, std::unique_ptr<sqlite3_stmt, finalizer>{compiled});
  return compiled;
}

void external_session::finalizer::operator()(sqlite3_stmt* statement) const noexcept {
  sqlite3_finalize(statement);
}

std::size_t external_session::text_hash::operator()(std::string_view text) const noexcept {
  return XXH3_64bits(text.data(), text.size());
}

}  // namespace trestle::sqlite
