#include "sql/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sql/record_clock.hpp"

namespace trestle::sql {
namespace {

/// The approximate size of the data that one statement carries to or from a server.
constexpr std::size_t row_batch_bytes = std::size_t{1} << 20;

ports::item_row decode_item(const row& result) {
  return {result.bytes(0), static_cast<std::size_t>(result.integer(1)), result.bytes(2)};
}

std::vector<parameter> make_key_parameters(const auto& keys) {
  std::vector<parameter> values;
  values.reserve(keys.size());
  for (const std::string_view key : keys) values.emplace_back(key);
  return values;
}

/// The number of leading rows of `values` that go into one statement.
std::size_t count_batch_rows(parameters values, std::size_t column_count) {
  constexpr std::size_t max_row_count = 100;
  std::size_t row_count = 0;
  for (std::size_t bytes = 0;
       !values.empty() && row_count < max_row_count && bytes < row_batch_bytes; ++row_count) {
    for (const parameter& value : values.first(column_count)) {
      if (const auto* const text = std::get_if<std::string_view>(&value)) bytes += text->size();
    }
    values = values.subspan(column_count);
  }
  return row_count;
}

}  // namespace

row_tables::row_tables(sql::storage source)
    : storage{std::move(source)},
      statements{storage.dialect.make_row_statements(storage.table_prefix)},
      migrator{storage.dialect,
               storage.table_prefix,
               {fmt::format("records:{}items", storage.table_prefix), statements.migrations}} {}

void rows::for_each_batch(const batch_statement& statement, parameters values,
                          std::size_t column_count,
                          detail::function_ref<void(std::string_view, parameters)> send) const {
  while (!values.empty()) {
    // Without round trips, one prepared statement for each row is fastest.
    const std::size_t row_count =
        storage_.dialect.is_server ? count_batch_rows(values, column_count) : 1;
    std::string text;
    if (row_count > 1) {
      text = statement.prefix + statement.element;
      for (std::size_t i = 1; i < row_count; ++i) text.append(", ").append(statement.element);
      text += statement.suffix;
    }
    send(row_count > 1 ? text : statement.single_row, values.first(row_count * column_count));
    values = values.subspan(row_count * column_count);
  }
}

void rows::write_rows(const batch_statement& statement, const std::vector<parameter>& values,
                      std::size_t column_count) {
  for_each_batch(statement, values, column_count,
                 [&](std::string_view text, parameters batch) { session_.defer(text, batch); });
}

std::chrono::system_clock::time_point rows::get_time() {
  if (!storage_.dialect.is_server) return read_embedded_time(*storage_.runtime);
  return std::chrono::sys_time{std::chrono::microseconds{storage_.read_time(session_)}};
}

std::optional<std::string> rows::get_definition(std::string_view table, ports::lock_mode lock) {
  std::optional<std::string> text;
  session_.query(statements_.select_definition[std::to_underlying(lock)],
                 std::array{parameter{table}}, [&](const row& result) {
                   text = result.bytes(0);
                   return false;
                 });
  return text;
}

bool rows::add_definition(std::string_view table, std::string_view text) {
  const std::array<parameter, 2> values{table, text};
  return session_.execute(statements_.insert_definition, values).rows == 1;
}

void rows::replace_definition(std::string_view table, std::string_view text) {
  session_.defer(statements_.update_definition, std::array<parameter, 2>{text, table});
}

void rows::erase_definition(std::string_view table) {
  session_.defer(statements_.delete_definition, std::array{parameter{table}});
}

std::vector<std::string> rows::list_table_names(std::string_view after, std::size_t limit) {
  std::vector<std::string> names;
  session_.query(statements_.select_table_names,
                 std::array<parameter, 2>{after, static_cast<std::int64_t>(limit)},
                 [&](const row& result) {
                   names.emplace_back(result.bytes(0));
                   return true;
                 });
  return names;
}

void rows::get_items(std::span<const std::string_view> keys, visitor visit) {
  for_each_batch(statements_.select_items, make_key_parameters(keys), 1,
                 [&](std::string_view text, parameters batch) {
                   session_.query(text, batch, [&](const row& result) {
                     visit(decode_item(result));
                     return batch.size() > 1;
                   });
                 });
}

void rows::lock_items(std::span<const std::string_view> keys, visitor visit) {
  if (storage_.dialect.is_server) write_rows(statements_.lock_items, make_key_parameters(keys));
  get_items(keys, [&](const ports::item_row& item) {
    if (item.size == 0) {
      placeholder_keys_.emplace_back(item.key);
    } else {
      visit(item);
    }
  });
}

void rows::scan_items(const ports::row_range& range, bool descending, std::size_t expected_count,
                      detail::function_ref<bool(const ports::item_row&)> visit) {
  const std::string& select = statements_.scan_range[range.of_entries ? 1 : 0][descending ? 1 : 0];
  if (!storage_.dialect.is_server) {
    session_.query(select, std::array<parameter, 2>{range.from, range.until},
                   [&](const row& result) { return visit(decode_item(result)); });
    return;
  }
  // A server sends every requested row, so the first page is small until the item size is known.
  constexpr std::size_t first_page_size = 32;
  ports::row_range remaining = range;
  for (std::size_t limit = std::min(expected_count, first_page_size);;) {
    std::size_t row_count = 0;
    std::size_t bytes = 0;
    bool continues = true;
    std::string last_key;
    session_.query(
        select,
        std::array<parameter, 3>{remaining.from, remaining.until, static_cast<std::int64_t>(limit)},
        [&](const row& result) {
          const ports::item_row item = decode_item(result);
          bytes += item.json.size();
          if (++row_count == limit) last_key = result.bytes(3);
          return continues = visit(item);
        });
    if (!continues || row_count < limit) return;
    (descending ? remaining.until : remaining.from) = descending ? last_key : last_key + '\0';
    expected_count = expected_count > row_count ? expected_count - row_count : first_page_size;
    limit = std::min(
        {expected_count, row_count * first_page_size, 1 + row_batch_bytes * row_count / bytes});
  }
}

ports::range_summary rows::count_rows(const ports::row_range& range, std::size_t limit) {
  ports::range_summary summary;
  session_.query(
      statements_.count_range[range.of_entries ? 1 : 0],
      std::array<parameter, 3>{range.from, range.until, static_cast<std::int64_t>(limit)},
      [&](const row& result) {
        summary.row_count = static_cast<std::size_t>(result.integer(0));
        if (summary.row_count > 0) summary.last_key = result.bytes(1);
        return false;
      });
  return summary;
}

void rows::apply_changes(const ports::row_changes& changes) {
  write_rows(statements_.delete_entries, make_key_parameters(changes.erased_entries));
  write_rows(statements_.delete_items, make_key_parameters(changes.erased_items));
  std::vector<parameter> values;
  for (const ports::item_row& item : changes.stored_items) {
    values.insert(values.end(), {item.key, static_cast<std::int64_t>(item.size), item.json});
    std::erase(placeholder_keys_, item.key);
  }
  write_rows(statements_.upsert_items, values, 3);
  values.clear();
  for (const auto& [key, item_key] : changes.stored_entries) {
    values.insert(values.end(), {key, item_key});
  }
  write_rows(statements_.insert_entries, values, 2);
}

void rows::erase_range(const ports::row_range& range) {
  session_.defer(statements_.delete_range[range.of_entries ? 1 : 0],
                 std::array<parameter, 2>{range.from, range.until});
}

void rows::delete_placeholders() {
  write_rows(statements_.delete_items, make_key_parameters(placeholder_keys_));
  placeholder_keys_.clear();
}

}  // namespace trestle::sql
