#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/tables/catalog.hpp"
#include "engine/transaction_kind.hpp"

namespace trestle::engine {

/// The rows and table definitions that one request works on.
///
/// Writers lock the definition, so they never miss an index. A read of one table uses the cached
/// definition, and so needs one statement. Any row that it finds validates that definition, because
/// a definition is removed only after its rows, and a key space is never reused.
class request_context {
 public:
  request_context(catalog& tables, ports::row_store& rows, transaction_kind transaction)
      : catalog_{tables}, rows_{rows}, transaction_{transaction} {}

  [[nodiscard]] ports::row_store& get_rows() const { return rows_; }
  [[nodiscard]] catalog& get_catalog() const { return catalog_; }
  /// The database's time in epoch seconds. It is read at most once.
  [[nodiscard]] std::int64_t get_time();

  /// For reading or writing its items. Refuses a table that does not exist or is being deleted.
  [[nodiscard]] table_ptr get_table(std::string_view name);
  /// For describing the table or, in a write transaction, for altering it. Null if it is absent.
  [[nodiscard]] table_ptr load_definition(std::string_view name);

  void mark_row_found() { is_cache_validated_ = true; }
  /// Validates the cached definition if no row did. If it is stale, execute the request again.
  [[nodiscard]] bool has_used_stale_definition();

 private:
  catalog& catalog_;
  ports::row_store& rows_;
  transaction_kind transaction_;
  table_ptr cached_table_;
  bool is_cache_validated_ = false;
  std::vector<table_ptr> loaded_tables_;
  std::optional<std::int64_t> time_;
};

}  // namespace trestle::engine
