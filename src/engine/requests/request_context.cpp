#include "engine/requests/request_context.hpp"

#include <utility>

namespace trestle::engine {

using ports::lock_mode;

std::int64_t request_context::get_time() {
  if (!time_) time_ = to_epoch_seconds(rows_.get_time());
  return *time_;
}

table_ptr request_context::get_table(std::string_view name) {
  if (transaction_ == transaction_kind::read_latest && !cached_table_) {
    cached_table_ = catalog_.find_cached_definition(name);
    if (cached_table_) return cached_table_;
  }
  for (const table_ptr& table : loaded_tables_) {
    if (table->name == name) return table;
  }
  const bool is_write = transaction_ == transaction_kind::write;
  table_ptr table =
      catalog_.load_definition(name, rows_, is_write ? lock_mode::shared : lock_mode::none);
  if (!table || table->is_deleting) {
    throw refusal{error_code::resource_not_found, "Requested resource not found"};
  }
  return loaded_tables_.emplace_back(std::move(table));
}

table_ptr request_context::load_definition(std::string_view name) {
  const bool is_write = transaction_ == transaction_kind::write;
  return catalog_.load_definition(name, rows_, is_write ? lock_mode::exclusive : lock_mode::none);
}

bool request_context::has_used_stale_definition() {
  return cached_table_ && !is_cache_validated_ &&
         catalog_.load_definition(cached_table_->name, rows_, lock_mode::none) != cached_table_;
}

}  // namespace trestle::engine
