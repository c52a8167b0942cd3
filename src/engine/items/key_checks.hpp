#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "engine/tables/table_definition.hpp"

namespace trestle::engine {

/// A key that is missing, of the wrong type or updated. A transaction reports it as a cancellation
/// reason, whereas other key errors refuse the whole request.
class schema_mismatch : public refusal {
 public:
  explicit schema_mismatch(std::string message)
      : refusal{error_code::validation, std::move(message)} {}
};

/// An update that empties an index key. It refuses a whole transaction, unlike an update's other
/// errors.
class empty_index_key : public refusal {
 public:
  explicit empty_index_key(std::string message)
      : refusal{error_code::validation, std::move(message)} {}
};

/// Like `refuse_parameter`, but throws a `schema_mismatch`.
template <class... Args>
[[noreturn]] void refuse_schema_mismatch(fmt::format_string<Args...> message, Args&&... args) {
  throw schema_mismatch{"One or more parameter values were invalid: " +
                        fmt::format(message, std::forward<Args>(args)...)};
}

/// Throws the `schema_mismatch` that names no attribute.
[[noreturn]] void refuse_key();
/// Refuses an item that lacks one of `keys`, or has it with another type.
void check_key_types(const key_schema& keys, const value& item);
/// Refuses a value for one of `keys` that is empty or too long.
void check_key_length(const key_schema& keys, std::string_view name, const value& content);

/// Validates a request's Key.
void check_key(const table_definition& table, const value& key);
/// Validates the table and index keys of an item to be put.
void check_item_keys(const table_definition& table, const value& item);
/// Validates the index keys that an update changed.
void check_updated_keys(const table_definition& table, const value& before, const value& after);

}  // namespace trestle::engine
