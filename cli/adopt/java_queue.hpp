#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sql/session.hpp"
#include "trestle/queue_options.hpp"

namespace trestle::cli {

/// A row that no Java consumer has acquired.
struct pending_row {
  std::int64_t id = 0;
  std::string queue = {};
  std::string payload = {};
  push_options options = {};
  /// When it was inserted, if the table has that column. It distinguishes rows with one id.
  std::string inserted = {};
};

/// Reads the table of the Java library db-patterns, and never changes it.
class java_queue {
 public:
  /// Reads every queue in the table if `queue` is empty. Throws `command_error` for another kind of
  /// table.
  java_queue(std::string_view location, std::string_view table, std::string queue);

  /// SCHEMA.TABLE
  [[nodiscard]] const std::string& get_name() const noexcept { return name_; }

  /// How many rows `read_next_rows` has not yet returned.
  [[nodiscard]] std::int64_t count_rows() const;

  /// The next few rows, by ascending id. Empty at the end.
  [[nodiscard]] std::vector<pending_row> read_next_rows();

 private:
  std::shared_ptr<sql::database> server_;
  std::string name_;
  std::string queue_;
  /// The FROM and WHERE clauses, with `last_id_` and `queue_` as parameters.
  std::string pending_clauses_;
  std::string select_statement_;
  std::int64_t last_id_ = -1;
};

}  // namespace trestle::cli
