#pragma once

#include <string>
#include <string_view>

#include "json/document.hpp"
#include "json/writer.hpp"
#include "ports/item_service.hpp"
#include "protocol/error_codes.hpp"
#include "protocol/operations.hpp"

// Building requests to an item service, and interpreting its replies.
namespace trestle::protocol {

/// Writes the member that makes a reply report its consumed capacity.
void write_capacity_request(json::writer& request);

/// The capacity units that `reply` reports, summed over its tables; 0 if it reports none.
[[nodiscard]] double get_consumed_capacity(const ports::item_reply& reply);

/// The message of an error reply, or its error name if it has none.
[[nodiscard]] std::string get_error_message(const ports::item_reply& reply);

/// Throws the `error` that corresponds to an error reply. `subject` names the request's target.
[[noreturn]] void throw_reply_error(const ports::item_reply& reply, std::string_view subject);

/// Parses a successful reply; calls `throw_reply_error` for any other.
[[nodiscard]] json::document parse_reply(const ports::item_reply& reply, std::string_view subject);

/// An error reply in DynamoDB's format. `extra_members` is a fragment of encoded members.
[[nodiscard]] ports::item_reply make_error_reply(error_code code, std::string_view message,
                                                 std::string_view extra_members = {});

}  // namespace trestle::protocol
