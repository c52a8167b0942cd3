#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ports/backend.hpp"
#include "records/entity.hpp"
#include "records/service.hpp"
#include "records/table_layout.hpp"

namespace trestle::records {

/// The state of a table handle. Immutable, so threads may share it.
struct table_state {
  table_state(std::shared_ptr<const ports::backend> backend, std::string name,
              trestle::layout preset, std::span<const detail::entity_info* const> declarations);
  table_state(const table_state&) = delete;
  table_state& operator=(const table_state&) = delete;
  ~table_state() = default;

  /// An open JSON object with TableName.
  [[nodiscard]] json::writer begin_request() const;
  /// The same, with Key.
  [[nodiscard]] json::writer begin_request(const item_key& key) const;

  /// Closes `open_body` and sends it.
  [[nodiscard]] ports::item_reply send_request(const call_context& context, operation id,
                                               json::writer& open_body, bool is_idempotent) const {
    return records::send_request(*backend, context, id, name, open_body, is_idempotent);
  }

  /// The same for an idempotent request. Throws `error` for an error reply.
  [[nodiscard]] json::document fetch_reply(const call_context& context, operation id,
                                           json::writer& open_body) const {
    return protocol::parse_reply(send_request(context, id, open_body, true), name);
  }

  /// The reply to a strongly consistent GetItem.
  [[nodiscard]] json::document fetch_item(const call_context& context, const item_key& key) const;

  /// The database's time. Makes a request only if no earlier reply has reported that time.
  [[nodiscard]] instant get_database_time(const call_context& context) const;
  /// Whether `item`, which the database has returned, has expired by the database's time.
  [[nodiscard]] bool has_expired(const entity& type, json::value item) const;

  std::shared_ptr<const ports::backend> backend;
  table_layout layout;
  const std::string& name = layout.table_name;
  std::vector<entity> entities;
};

/// Calls `work` with each index below `count`, at the concurrency of the backend's item service.
void run_requests_in_parallel(const ports::backend& backend, std::size_t count,
                              detail::function_ref<void(std::size_t)> work);

}  // namespace trestle::records
