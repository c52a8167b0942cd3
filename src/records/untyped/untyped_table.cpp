#include "trestle/untyped_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>
#include <ranges>
#include <tuple>
#include <utility>

#include "core/fail.hpp"
#include "protocol/requests.hpp"
#include "protocol/table_admin.hpp"
#include "records/admin/table_access.hpp"
#include "records/untyped/item_format.hpp"
#include "records/untyped/item_writer.hpp"
#include "records/untyped/page_reader.hpp"

namespace trestle {

using protocol::operation;

struct untyped_table::state {
  [[nodiscard]] protocol::table_admin make_admin() const { return {{}, client}; }

  [[nodiscard]] json::document fetch(operation name, json::writer request) const {
    return protocol::parse_reply(client.send({}, name, std::move(request)), client.name);
  }

  /// Returns an open request whose member `member_name` is the item or key `text`.
  [[nodiscard]] json::writer begin_item_request(std::string_view member_name,
                                                std::string_view text) const {
    json::writer request = client.begin_request();
    request.write_member(member_name, records::parse_item_text(text, format).attributes);
    return request;
  }

  [[nodiscard]] std::vector<std::string> format_page(json::value items,
                                                     std::size_t max_count) const {
    std::vector<std::string> page;
    page.reserve(std::min(items.size(), max_count));
    for (const json::value item : items.elements()) {
      if (page.size() == max_count) break;
      page.push_back(records::format_item_text(item, format));
    }
    return page;
  }

  /// The result has no `ttl_attribute`.
  [[nodiscard]] table_schema fetch_schema() const {
    auto description = make_admin().find_description();
    if (!description || description->status == "DELETING") {
      fail(errc::no_such_table, "table {} does not exist", quote_excerpt(client.name));
    }
    return std::move(description->schema);
  }

  /// Returns a schema that has the index `index_name`, unless that is empty or does not exist.
  [[nodiscard]] std::shared_ptr<const table_schema> get_cached_schema(std::string_view index_name) {
    std::unique_lock lock{mutex};
    auto schema = cached_schema;
    lock.unlock();
    if (schema && (index_name.empty() || schema->find_index(index_name) != nullptr)) return schema;
    schema = std::make_shared<const table_schema>(fetch_schema());
    set_cached_schema(schema);
    return schema;
  }

  void set_cached_schema(std::shared_ptr<const table_schema> schema) {
    const std::scoped_lock lock{mutex};
    cached_schema = std::move(schema);
  }

  std::shared_ptr<const ports::backend> backend;
  protocol::table_client client;
  item_format format;
  std::mutex mutex = {};  // Guards `cached_schema`.
  std::shared_ptr<const table_schema> cached_schema = {};
};

untyped_table::untyped_table(const database& db, std::string name, item_format format)
    : state_{std::make_shared<state>(db.get_backend(),
                                     records::make_table_client(db.get_backend(), std::move(name)),
                                     format)} {}

const std::string& untyped_table::get_name() const noexcept { return state_->client.name; }

std::optional<table_description> untyped_table::describe() const {
  protocol::table_admin admin = state_->make_admin();
  auto description = admin.find_description();
  state_->set_cached_schema(nullptr);
  if (!description) return description;
  std::ranges::sort(description->schema.indexes, {}, &index_schema::name);
  if (description->is_usable()) {
    description->schema.ttl_attribute = admin.get_ttl_attribute();
    state_->set_cached_schema(std::make_shared<const table_schema>(description->schema));
  }
  return description;
}

void untyped_table::create_if_missing(const table_schema& schema) const {
  state_->set_cached_schema(nullptr);
  protocol::table_admin admin = state_->make_admin();
  table_description existing = admin.create_if_missing(schema);
  protocol::check_table_keys(get_name(), existing.schema.keys, schema.keys);
  admin.add_missing_indexes(schema, std::move(existing));
  if (!schema.ttl_attribute.empty()) admin.enable_ttl(schema.ttl_attribute);
}

void untyped_table::drop_index(std::string_view index_name) const {
  state_->make_admin().drop_index(index_name);
  state_->set_cached_schema(nullptr);
}

void untyped_table::drop() const {
  state_->make_admin().drop_table();
  state_->set_cached_schema(nullptr);
}

std::optional<std::string> untyped_table::get(std::string_view key, consistency mode) const {
  json::writer request = state_->begin_item_request("Key", key);
  if (mode == consistency::strong) request.write_member("ConsistentRead", true);
  const json::document response = state_->fetch(operation::get_item, std::move(request));
  return response.root().find("Item").transform(
      [this](json::value item) { return records::format_item_text(item, state_->format); });
}

void untyped_table::put(std::string_view item) const {
  std::ignore = state_->fetch(operation::put_item, state_->begin_item_request("Item", item));
}

void untyped_table::erase(std::string_view key) const {
  std::ignore = state_->fetch(operation::delete_item, state_->begin_item_request("Key", key));
}

void untyped_table::query(const item_query& selection, const page_callback& on_page) const {
  const auto schema = state_->get_cached_schema(selection.index);
  const index_schema* const index = schema->find_index(selection.index);
  if (index == nullptr && !selection.index.empty()) {
    fail(errc::no_such_table, "table {} has no index {}; its indexes are [{}]",
         quote_excerpt(get_name()), quote_excerpt(selection.index),
         fmt::join(schema->indexes | std::views::transform(&index_schema::name), ", "));
  }
  std::size_t remaining_count = selection.limit;
  records::query_pages(*state_->backend, state_->client, index,
                       index != nullptr ? index->keys : schema->keys, selection,
                       [&](json::value items) {
                         const auto page = state_->format_page(items, remaining_count);
                         remaining_count -= page.size();
                         return on_page(page) && remaining_count > 0;
                       });
}

void untyped_table::scan(const page_callback& on_page, const scan_options& settings) const {
  records::scan_pages(*state_->backend, state_->client, settings, [&](json::value items) {
    return on_page(state_->format_page(items, items.size()));
  });
}

bool untyped_table::is_empty() const {
  bool has_item = false;
  records::query_pages(*state_->backend, state_->client, nullptr, {}, {.limit = 1},
                       [&](json::value items) {
                         has_item = items.size() > 0;
                         return !has_item;
                       });
  return !has_item;
}

item_writer untyped_table::make_writer(std::stop_token stop) const {
  // Never the cached schema: with an outdated key, distinct items would replace each other.
  return item_writer{std::make_unique<item_writer::state>(
      state_->backend, get_name(), state_->fetch_schema(), state_->format, std::move(stop))};
}

std::size_t untyped_table::copy_to(const untyped_table& target,
                                   const copy_options& settings) const {
  if (state_->backend == target.state_->backend && get_name() == target.get_name()) {
    fail(errc::invalid_argument, "table {} cannot be copied into itself",
         quote_excerpt(get_name()));
  }
  item_writer writer = target.make_writer(settings.stop);
  const key_schema keys = state_->fetch_schema().keys;
  // With another key, items that are distinct in the source could replace each other.
  protocol::check_table_keys(target.get_name(), writer.state_->schema.keys, keys);
  const auto report_progress = [&] {
    if (settings.on_progress) settings.on_progress(writer.get_written_count());
  };
  const auto copy_item = [&](json::value item) {
    try {
      writer.state_->put(item);
    } catch (const batch_error&) {
      throw;
    } catch (const error& invalid_item) {
      const auto key_values = keys.get_attributes() | std::views::transform([&](const auto& key) {
                                return quote_excerpt(item[key.name].first_member().value.string());
                              });
      fail(invalid_item.code(), "the item with the key {}: {}", fmt::join(key_values, ", "),
           invalid_item.cause());
    }
  };
  try {
    records::scan_pages(*state_->backend, state_->client, {.stop = settings.stop},
                        [&](json::value items) {
                          for (const json::value item : items.elements()) {
                            if (settings.stop.stop_requested()) {
                              fail(errc::unavailable, "the copy was stopped");
                            }
                            copy_item(item);
                          }
                          report_progress();
                          return true;
                        });
    writer.flush();
  } catch (const error&) {
    report_progress();
    throw;
  }
  report_progress();
  return writer.get_written_count();
}

std::vector<std::string> list_tables(const database& db) {
  std::vector<std::string> names;
  std::optional<std::string> start_name;
  do {
    const json::document page{
        db.request(get_name(operation::list_tables),
                   json::encode(json::object("ExclusiveStartTableName", start_name)))};
    for (const json::value name : page.root()["TableNames"].elements()) {
      names.emplace_back(name.string());
    }
    start_name = page.root().find("LastEvaluatedTableName").transform(&json::value::string);
  } while (start_name);
  return names;
}

}  // namespace trestle
