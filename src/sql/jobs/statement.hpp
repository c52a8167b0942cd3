#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/jobs/job_driver.hpp"
#include "sql/jobs/stored_format.hpp"
#include "sql/session.hpp"

namespace trestle::sql::jobs {

/// A bytes parameter. The bytes must outlive the statement.
struct bound {
  std::string_view bytes;
};
/// Like `bound`, but NULL if empty.
struct bound_or_null {
  std::string_view bytes;

  [[nodiscard]] parameter to_parameter() const {
    return bytes.empty() ? parameter{} : parameter{bytes};
  }
};
/// The database's time, in microseconds since 1970, plus `offset`.
struct now {
  std::chrono::microseconds offset = {};
};
/// The maximum number of rows that one statement lists. From 1,000 values, an optimizer may turn a
/// list into a join, which ignores index hints.
inline constexpr std::size_t max_position_count = 500;

/// Builds a statement on the queue tables. Strings are SQL text; integers, storage states and the
/// types above become values.
class statement {
 public:
  /// `time`, if given, is the value of `now`.
  explicit statement(const job_driver& driver, std::optional<std::int64_t> time = {});
  statement(const statement&) = delete;
  statement& operator=(const statement&) = delete;
  ~statement() = default;

  statement& operator<<(std::string_view text);
  statement& operator<<(std::int64_t value);
  statement& operator<<(storage_state value);
  statement& operator<<(bound value);
  statement& operator<<(bound_or_null value);
  statement& operator<<(now value);

  /// Appends a bytes parameter that the statement owns.
  statement& bind_copy(std::string bytes);
  /// Appends the WHERE clause for the jobs of `queue` in `state`.
  statement& where(std::string_view queue, storage_state state);
  /// The same, for only those at `positions`; see `job_driver::append_positions`.
  statement& where(std::string_view queue, storage_state state,
                   std::span<const job_position> positions);
  /// The same, for ready jobs that the caller has leased or locked.
  statement& where_leased(std::string_view queue, std::span<const job_position> positions);

  [[nodiscard]] std::string_view get_text() const noexcept { return text_; }
  [[nodiscard]] parameters get_values() const noexcept { return values_; }

  effect execute(session& writer) const { return writer.execute(text_, values_); }
  /// Executes it as a transaction of its own.
  effect commit(const ports::call_context& context) const {
    return driver_.get_database().write_one(context, text_, values_);
  }
  void defer(session& writer) const { writer.defer(text_, values_); }
  void for_each_row(session& reader, detail::function_ref<void(const row&)> visit) const;
  [[nodiscard]] std::optional<std::int64_t> query_integer(session& reader) const;

 private:
  const job_driver& driver_;
  std::optional<std::int64_t> time_;
  std::string text_;
  std::vector<parameter> values_;
  std::forward_list<std::string> owned_values_;
};

}  // namespace trestle::sql::jobs
