#include "records/snapshot.hpp"

#include <utility>

namespace trestle::records {

snapshot::snapshot(const table_state& table, const entity& type, std::optional<json::value> item,
                   json::document source)
    : source_{std::move(source)},
      item_{item},
      has_expired_{item && table.has_expired(type, *item)} {}

snapshot snapshot::from_item(const table_state& table, const entity& type, json::document item) {
  const json::value root = item.root();
  return {table, type, root, std::move(item)};
}

snapshot snapshot::from_reply(const table_state& table, const entity& type, json::document reply,
                              std::string_view member_name) {
  const auto item = reply.root().find(member_name);
  return {table, type, item, std::move(reply)};
}

snapshot snapshot::read_item(const call_context& context, const table_state& table,
                             const entity& type, const item_key& key) {
  return from_reply(table, type, table.fetch_item(context, key), "Item");
}

}  // namespace trestle::records
