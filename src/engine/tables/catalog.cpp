#include "engine/tables/catalog.hpp"

#include <chrono>
#include <mutex>
#include <utility>

#include "engine/tables/definition_codec.hpp"

namespace trestle::engine {
namespace {

bool needs_maintenance(const table_definition& table) {
  return table.has_pending_backfill() || table.has_pending_deletion() ||
         table.find_first_index(index_role::expiry) != nullptr;
}

std::string_view get_token_table_definition() {
  // Never destroyed, because static handles may write while the process exits.
  static const auto& text =
      *new std::string{encode_definition({.schema = {.keys = {.partition = {{"token"}}}},
                                          .indexes = {make_expiry_index("expires", 2)},
                                          .space = 1})};
  return text;
}

}  // namespace

table_ptr catalog::load_definition(std::string_view name, ports::row_store& rows,
                                   ports::lock_mode lock) {
  const bool is_writer = lock != ports::lock_mode::none;
  if (name == token_table_name) {
    return cache_definition(name, get_token_table_definition(), is_writer);
  }
  if (const auto text = rows.get_definition(name, lock)) {
    return cache_definition(name, *text, is_writer);
  }
  evict_definition(name);
  return nullptr;
}

// A writer may see a change that will be rolled back, so only a reader sets `read_time`.
table_ptr catalog::cache_definition(std::string_view name, std::string_view text, bool is_writer) {
  {
    const std::shared_lock lock{mutex_};
    const auto found = entries_.find(name);
    if (found != entries_.end() && found->second.table && found->second.text == text &&
        (!is_writer || found->second.is_maintained)) {
      if (!is_writer) found->second.read_time = steady_clock::now();
      return found->second.table;
    }
  }
  auto table = std::make_shared<const table_definition>(decode_definition(name, text));
  const std::scoped_lock lock{mutex_};
  cache_entry& entry = entries_[table->name];
  if (!entry.table || entry.text != text) {
    entry.text = text;
    entry.table = std::move(table);
    entry.read_time = time_point::min();
  }
  if (is_writer) {
    entry.is_maintained = true;
  } else {
    entry.read_time = steady_clock::now();
  }
  if (entry.is_maintained && needs_maintenance(*entry.table)) is_maintenance_enabled_ = true;
  return entry.table;
}

void catalog::evict_definition(std::string_view name) {
  const std::scoped_lock lock{mutex_};
  if (const auto found = entries_.find(name); found != entries_.end()) entries_.erase(found);
}

table_ptr catalog::find_cached_definition(std::string_view name) const {
  const std::shared_lock lock{mutex_};
  const auto found = entries_.find(name);
  // The rows of an interrupted deletion would otherwise validate a stale definition indefinitely.
  constexpr std::chrono::seconds max_age{10};
  if (found == entries_.end() || found->second.read_time.load() < steady_clock::now() - max_age)
    return nullptr;
  return found->second.table->is_deleting ? nullptr : found->second.table;
}

void catalog::save_definition(const table_definition& table, ports::row_store& rows) {
  const std::string text = encode_definition(table);
  rows.replace_definition(table.name, text);
  cache_definition(table.name, text, true);
}

// The entry stays until a load finds no definition, so that maintenance survives a rollback.
void catalog::erase_definition(std::string_view name, ports::row_store& rows) {
  rows.erase_definition(name);
  const std::scoped_lock lock{mutex_};
  if (const auto found = entries_.find(name); found != entries_.end()) {
    found->second.read_time = time_point::min();
  }
}

void catalog::enable_maintenance(std::string_view name) {
  const std::scoped_lock lock{mutex_};
  entries_[std::string{name}].is_maintained = true;
  is_maintenance_enabled_ = true;
}

std::vector<std::string> catalog::get_maintained_tables() const {
  std::vector<std::string> names;
  const std::shared_lock lock{mutex_};
  for (const auto& [name, entry] : entries_) {
    if (entry.is_maintained && (!entry.table || needs_maintenance(*entry.table))) {
      names.push_back(name);
    }
  }
  return names;
}

}  // namespace trestle::engine
