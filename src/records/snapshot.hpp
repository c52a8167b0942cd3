#pragma once

#include <optional>
#include <string_view>

#include "records/table_state.hpp"

namespace trestle::records {

/// What was stored under one key at one moment.
class snapshot {
 public:
  /// `item` points into `source`, or into a document that outlives the snapshot.
  snapshot(const table_state& table, const entity& type, std::optional<json::value> item,
           json::document source = {});

  /// The item is the root of `item`.
  [[nodiscard]] static snapshot from_item(const table_state& table, const entity& type,
                                          json::document item);
  /// The item is the member `member_name` of `reply`, if that exists.
  [[nodiscard]] static snapshot from_reply(const table_state& table, const entity& type,
                                           json::document reply, std::string_view member_name);
  /// Makes a strongly consistent read.
  [[nodiscard]] static snapshot read_item(const call_context& context, const table_state& table,
                                          const entity& type, const item_key& key);

  [[nodiscard]] std::optional<json::value> get_stored_item() const { return item_; }
  /// The same, unless it has expired.
  [[nodiscard]] std::optional<json::value> get_live_item() const {
    return has_expired_ ? std::nullopt : item_;
  }

 private:
  json::document source_;
  std::optional<json::value> item_;
  bool has_expired_;
};

}  // namespace trestle::records
