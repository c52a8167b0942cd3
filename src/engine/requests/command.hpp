#pragma once

#include <memory>
#include <string_view>

#include "engine/requests/parameter_reader.hpp"
#include "engine/requests/request_context.hpp"
#include "json/writer.hpp"
#include "ports/item_service.hpp"

namespace trestle::engine {

/// A parsed request. It refers to the request's JSON.
class command {
 public:
  virtual ~command() = default;

  /// May be called again. Writes only after all validation and conditions have passed.
  [[nodiscard]] virtual ports::item_reply execute(request_context& context) const = 0;

  /// See `request::get_altered_table`.
  [[nodiscard]] virtual std::string_view get_altered_table() const { return {}; }
};

using command_ptr = std::unique_ptr<const command>;

/// Closes the object that `body` has begun, and returns it as a successful reply.
[[nodiscard]] inline ports::item_reply finish_reply(json::writer& body) {
  return {.body = body.end_object().take_text(json::padding)};
}

/// A successful reply with the given names and values, which alternate.
[[nodiscard]] ports::item_reply make_reply(const auto&... members) {
  json::writer body;
  return finish_reply(body.begin_object().write_members(members...));
}

command_ptr parse_get_item(parameter_reader& parameters);
command_ptr parse_batch_get_item(parameter_reader& parameters);
command_ptr parse_transact_get_items(parameter_reader& parameters);
command_ptr parse_query(parameter_reader& parameters);
command_ptr parse_scan(parameter_reader& parameters);
command_ptr parse_put_item(parameter_reader& parameters);
command_ptr parse_update_item(parameter_reader& parameters);
command_ptr parse_delete_item(parameter_reader& parameters);
command_ptr parse_batch_write_item(parameter_reader& parameters);
command_ptr parse_transact_write_items(parameter_reader& parameters);
command_ptr parse_create_table(parameter_reader& parameters);
command_ptr parse_describe_table(parameter_reader& parameters);
command_ptr parse_update_table(parameter_reader& parameters);
command_ptr parse_delete_table(parameter_reader& parameters);
command_ptr parse_list_tables(parameter_reader& parameters);
command_ptr parse_update_time_to_live(parameter_reader& parameters);
command_ptr parse_describe_time_to_live(parameter_reader& parameters);

}  // namespace trestle::engine
