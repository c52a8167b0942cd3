#pragma once

#include <array>
#include <cstdint>

#include <string>
#include <string_view>

#include "records/expression/item_path.hpp"
#include "trestle/decimal.hpp"

namespace trestle::records {

/// One typed change, with its path resolved.
struct item_change {
  detail::change_op op;
  item_path path;
  detail::operand value = {};

  /// Whether a second application changes nothing.
  [[nodiscard]] bool is_idempotent() const;
  /// What an increment starts from when nothing is stored.
  [[nodiscard]] decimal get_initial_number(codec::format_dialect dialect) const;
};

/// Collects actions into an update expression.
class update_text {
 public:
  explicit update_text(placeholders& names) : names_{names} {}

  void add_change(const item_change& change);
  void add_raw_change(const detail::raw_expression& raw);
  /// `value` is an attribute value in JSON.
  void set_attribute(std::string_view attribute, std::string_view value);
  void remove_attribute(std::string_view attribute);
  /// Adds one to an attribute that may be absent.
  void increment_attribute(std::string_view attribute);

  /// Empty if there is nothing to do.
  [[nodiscard]] std::string get_text() const;

 private:
  enum clause : std::uint8_t { set_clause, remove_clause, add_clause, delete_clause };

  void write_change(const item_change& change);
  void write_set(const item_change& change);
  void write_list_growth(const item_change& change);
  void add_action(clause to, std::string_view action) {
    add_to_list(clauses_.at(to), ", ", action);
  }

  placeholders& names_;
  std::array<std::string, 4> clauses_;
};

/// A condition under which an increment leaves a value that its integer member can hold; or empty.
[[nodiscard]] std::string format_overflow_guard(const item_change& change, placeholders& names);

}  // namespace trestle::records
