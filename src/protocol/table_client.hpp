#pragma once

#include <functional>
#include <string>

#include "json/writer.hpp"
#include "ports/call_context.hpp"
#include "ports/item_service.hpp"
#include "protocol/operations.hpp"

namespace trestle::protocol {

/// The name of a table, and the way to send requests to it.
struct table_client {
  std::string name;
  /// Closes the top-level object of `request` and sends it as repeatable. Must be thread-safe.
  std::function<ports::item_reply(const ports::call_context&, operation, json::writer request)>
      send;
  /// If set, restarts a backfill or deletion whose process has died. Must not block.
  std::function<void()> resume_maintenance = {};

  /// Returns an open object that has the member TableName.
  [[nodiscard]] json::writer begin_request() const {
    json::writer request;
    request.begin_object().write_member("TableName", name);
    return request;
  }
};

}  // namespace trestle::protocol
