#include "engine/requests/table_command.hpp"

#include <string>

#include "protocol/requests.hpp"

namespace trestle::engine {
namespace {

std::string format_not_found_message(std::string_view table_name) {
  return fmt::format("Requested resource not found: Table: {} not found", table_name);
}

}  // namespace

std::string_view take_required_table_name(parameter_reader& parameters) {
  if (!parameters.has_member("TableName")) {
    refuse("The parameter 'TableName' is required but was not present in the request");
  }
  return parameters.take_table_name();
}

ports::item_reply make_not_found_reply(std::string_view table_name) {
  return protocol::make_error_reply(error_code::resource_not_found,
                                    format_not_found_message(table_name));
}

ports::item_reply make_description_reply(std::string_view member, const table_definition& table,
                                         table_transition transition, request_context& context) {
  json::writer out;
  write_description(out.begin_object().write_name(member), table, transition, context.get_rows());
  return finish_reply(out);
}

table_definition load_alterable_table(std::string_view name, request_context& context) {
  const table_ptr table = context.load_definition(name);
  if (!table) throw refusal{error_code::resource_not_found, format_not_found_message(name)};
  if (table->is_deleting) {
    throw refusal{error_code::resource_in_use,
                  fmt::format("Attempt to change a resource which is still in use: Table is being "
                              "deleted: {}",
                              name)};
  }
  return *table;
}

}  // namespace trestle::engine
