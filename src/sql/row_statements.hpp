#pragma once

#include <array>
#include <string>
#include <vector>

#include "sql/migrations.hpp"

namespace trestle::sql {

/// A statement for any number of rows: `prefix`, a list with `element` for each row, and `suffix`.
struct batch_statement {
  std::string prefix = {};
  std::string element = {};
  std::string suffix = {};
  std::string single_row = prefix + element + suffix;
};

/// The tables that hold records, and the statements on them, in one dialect. Queries for items
/// select the key, size and JSON; scans add the key by which they are ordered.
struct row_statements {
  std::vector<migration> migrations;

  /// Indexed by `ports::lock_mode`.
  std::array<std::string, 3> select_definition;
  std::string insert_definition;
  std::string update_definition;
  std::string delete_definition;
  std::string select_table_names;

  batch_statement select_items;
  /// Locks each key, inserting a row of size 0 if it is absent. Only on a server.
  batch_statement lock_items = {};
  batch_statement upsert_items;
  batch_statement delete_items;
  batch_statement insert_entries;
  batch_statement delete_entries;

  // The next three are indexed by `row_range::of_entries`, and take the two bounds of the range.

  /// The second index is 1 for descending order. On a server, a third parameter is the row limit.
  std::array<std::array<std::string, 2>, 2> scan_range;
  /// Selects the row count and the last key. A third parameter is the row limit.
  std::array<std::string, 2> count_range;
  std::array<std::string, 2> delete_range;
};

}  // namespace trestle::sql
