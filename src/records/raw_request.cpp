#include "trestle/raw_request.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/fail.hpp"
#include "records/service.hpp"
#include "trestle/database.hpp"

namespace trestle {
namespace {

/// The name becomes an HTTP header on DynamoDB, so it may contain only letters.
std::optional<std::string> find_operation_name_error(std::string_view operation) {
  const auto is_letter = [](char byte) { return (byte | ' ') >= 'a' && (byte | ' ') <= 'z'; };
  if (!operation.empty() && std::ranges::all_of(operation, is_letter)) return std::nullopt;
  return fmt::format("{} is not an operation such as GetItem", quote_excerpt(operation));
}

ports::item_reply call_raw_operation(const ports::backend& backend, std::string_view operation,
                                     std::string_view json) {
  return records::observe_request(
      backend, {}, operation, {}, [&](const ports::call_context& context) {
        return backend.items->call({.operation = operation,
                                    .body = json,
                                    .is_idempotent = protocol::find_operation(operation).is_read,
                                    .context = context});
      });
}

}  // namespace

raw_reply send_raw_request(const database& db, std::string_view operation, std::string_view json) {
  const auto message = find_operation_name_error(operation);
  ports::item_reply reply =
      message ? protocol::make_error_reply(protocol::error_code::unknown_operation, *message)
              : call_raw_operation(*db.get_backend(), operation, json);
  return {std::move(reply.failure), std::move(reply.body)};
}

std::string database::request(std::string_view operation, std::string_view json) const {
  if (const auto message = find_operation_name_error(operation)) {
    throw error{errc::invalid_argument, *message};
  }
  ports::item_reply reply = call_raw_operation(*backend_, operation, json);
  if (!reply.failure.empty()) protocol::throw_reply_error(reply, operation);
  return std::move(reply.body);
}

}  // namespace trestle
