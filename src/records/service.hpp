#pragma once

#include <string>
#include <string_view>

#include "json/writer.hpp"
#include "ports/backend.hpp"
#include "ports/item_service.hpp"
#include "protocol/requests.hpp"
#include "trestle/detail/function_ref.hpp"

// Requests from the record layer to an item service.
namespace trestle::records {

using ports::call_context;
using protocol::operation;

/// Closes `open_body`, a JSON object, sends it, and reports the request to the observer.
[[nodiscard]] ports::item_reply send_request(const ports::backend& backend,
                                             const call_context& context, operation id,
                                             std::string_view table, json::writer& open_body,
                                             bool is_idempotent);

/// Calls `send`, and reports its reply to the observer, if there is one.
[[nodiscard]] ports::item_reply observe_request(
    const ports::backend& backend, const call_context& context, std::string_view operation_name,
    std::string_view table, detail::function_ref<ports::item_reply(const call_context&)> send);

}  // namespace trestle::records
