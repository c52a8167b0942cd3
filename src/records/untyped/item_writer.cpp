#include "records/untyped/item_writer.hpp"

#include <ranges>
#include <tuple>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "json/writer.hpp"
#include "protocol/expressions/item_size.hpp"
#include "protocol/expressions/value_json.hpp"
#include "records/keys/key_codec.hpp"
#include "records/untyped/item_format.hpp"

namespace trestle {
namespace records {
namespace {

/// Like `expressions::read_item`, but an error names its attribute.
expressions::value read_untyped_item(json::value source) {
  try {
    return expressions::read_item(source);
  } catch (const error& item_error) {
    for (const auto [name, content] : source.members()) {
      try {
        std::ignore = expressions::read_value(content);
      } catch (const error& attribute_error) {
        fail(errc::invalid_data, "the attribute {} is not a valid value such as {}: {}",
             quote_excerpt(name), R"({"S":"text"})", attribute_error.cause());
      }
    }
    fail(errc::invalid_data, "{}", item_error.cause());
  }
}

void check_key_attributes(const std::vector<key_attribute>& attributes, std::size_t max_size,
                          bool is_required, const expressions::value& item) {
  for (const auto& [name, type] : attributes) {
    const expressions::value* const found = item.find(name);
    if (found == nullptr) {
      if (is_required) fail(errc::invalid_data, "the key {} is missing", quote_excerpt(name));
    } else if (get_tag(found->type) != get_type_tag(type)) {
      fail(errc::invalid_data, "the key {} must be of type {}, not {}", quote_excerpt(name),
           get_type_tag(type), get_tag(found->type));
    } else if (found->text.empty() || found->text.size() > max_size) {
      fail(errc::invalid_data, "the key {} must have 1 to {} bytes, not {}", quote_excerpt(name),
           max_size, found->text.size());
    }
  }
}

void check_item_keys(const key_schema& keys, bool is_required, const expressions::value& item) {
  check_key_attributes(keys.partition, max_partition_key_size, is_required, item);
  check_key_attributes(keys.sort, max_sort_key_size, is_required, item);
}

/// `item` has passed `check_item_keys`.
batch_writer::item_identity get_item_identity(const key_schema& keys,
                                              const expressions::value& item) {
  return {item.find(keys.partition.front().name)->text,
          keys.sort.empty() ? "" : item.find(keys.sort.front().name)->text};
}

}  // namespace
}  // namespace records

item_writer::state::state(std::shared_ptr<const ports::backend> backend,
                          const std::string& table_name, table_schema existing_schema,
                          item_format input_format, std::stop_token stop)
    : schema{std::move(existing_schema)},
      format{input_format},
      batch{std::move(backend), table_name,
            schema.keys.get_attributes() | std::views::transform(&key_attribute::name) |
                std::ranges::to<std::vector>(),
            std::move(stop)} {}

void item_writer::state::put(json::value item) {
  const expressions::value content = records::read_untyped_item(item);
  records::check_item_keys(schema.keys, true, content);
  for (const index_schema& index : schema.indexes) {
    records::check_item_keys(index.keys, false, content);
  }
  if (const std::size_t size = get_item_size(content); size > expressions::max_item_size) {
    fail(errc::invalid_data, "the item has {} bytes, and the limit is {}", size,
         expressions::max_item_size);
  }
  batch.add_put(records::get_item_identity(schema.keys, content),
                [&](json::writer& out) { write_item(out, content); });
}

void item_writer::state::erase(json::value key) {
  const expressions::value content = records::read_untyped_item(key);
  records::check_item_keys(schema.keys, true, content);
  if (content.members.size() != schema.keys.partition.size() + schema.keys.sort.size()) {
    fail(errc::invalid_data, "the key has {} attributes, and must have only {}",
         content.members.size(), schema.keys.to_string());
  }
  batch.add_delete(records::get_item_identity(schema.keys, content),
                   [&](json::writer& out) { write_item(out, content); });
}

item_writer::item_writer(std::unique_ptr<state> initial_state) : state_{std::move(initial_state)} {}
item_writer::item_writer(item_writer&&) noexcept = default;
item_writer& item_writer::operator=(item_writer&&) noexcept = default;
item_writer::~item_writer() = default;

void item_writer::put(std::string_view item) {
  state_->put(records::parse_item_text(item, state_->format).attributes);
}

void item_writer::erase(std::string_view key) {
  state_->erase(records::parse_item_text(key, state_->format).attributes);
}

void item_writer::flush() { state_->batch.flush(); }

std::size_t item_writer::get_written_count() const noexcept {
  return state_->batch.get_written_count();
}

}  // namespace trestle
