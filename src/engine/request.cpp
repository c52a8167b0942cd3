#include "engine/request.hpp"

#include "engine/requests/command.hpp"
#include "protocol/requests.hpp"

namespace trestle::engine {
namespace {

using protocol::make_error_reply;
using protocol::operation;

using command_parser = command_ptr (*)(parameter_reader&);

/// Null if the engine does not implement `id`.
command_parser find_parser(operation id) {
  switch (id) {
    case operation::get_item: return parse_get_item;
    case operation::put_item: return parse_put_item;
    case operation::update_item: return parse_update_item;
    case operation::delete_item: return parse_delete_item;
    case operation::query: return parse_query;
    case operation::scan: return parse_scan;
    case operation::batch_get_item: return parse_batch_get_item;
    case operation::batch_write_item: return parse_batch_write_item;
    case operation::transact_get_items: return parse_transact_get_items;
    case operation::transact_write_items: return parse_transact_write_items;
    case operation::create_table: return parse_create_table;
    case operation::describe_table: return parse_describe_table;
    case operation::update_table: return parse_update_table;
    case operation::delete_table: return parse_delete_table;
    case operation::list_tables: return parse_list_tables;
    case operation::update_time_to_live: return parse_update_time_to_live;
    case operation::describe_time_to_live: return parse_describe_time_to_live;
    default: return nullptr;
  }
}

transaction_kind select_transaction(const protocol::operation_traits& traits) {
  if (!traits.is_read) return transaction_kind::write;
  const bool needs_snapshot = traits.id != operation::get_item && traits.id != operation::query &&
                              traits.id != operation::scan;
  return needs_snapshot ? transaction_kind::read_snapshot : transaction_kind::read_latest;
}

ports::item_reply execute_command(const command& parsed, request_context& context) {
  try {
    return parsed.execute(context);
  } catch (const refusal& refused) {
    return make_error_reply(refused.get_error_code(), refused.get_message());
  }
}

}  // namespace

request::request(std::string_view operation_name, std::string_view body) {
  constexpr std::size_t max_body_size = std::size_t{16} << 20;
  const protocol::operation_traits& traits = protocol::find_operation(operation_name);
  const command_parser parse_command = find_parser(traits.id);
  if (parse_command == nullptr) {
    error_reply_ =
        make_error_reply(error_code::unknown_operation, "The operation is not supported");
    return;
  }
  try {
    if (body.size() > max_body_size) refuse("Request size exceeded {} bytes", max_body_size);
    body_ = json::document{body};
    parameter_reader parameters{body_.root()};
    command_ = parse_command(parameters);
    transaction_ = select_transaction(traits);
  } catch (const refusal& refused) {
    error_reply_ = make_error_reply(refused.get_error_code(), refused.get_message());
  } catch (const error& malformed) {
    error_reply_ = make_error_reply(error_code::serialization, malformed.cause());
  }
}

request::request(request&&) noexcept = default;
request& request::operator=(request&&) noexcept = default;
request::~request() = default;

std::string_view request::get_altered_table() const {
  return command_ ? command_->get_altered_table() : std::string_view{};
}

ports::item_reply request::execute(catalog& tables, ports::row_store& rows) const {
  if (!command_) return error_reply_;
  request_context context{tables, rows, transaction_};
  ports::item_reply reply = execute_command(*command_, context);
  if (context.has_used_stale_definition()) reply = execute_command(*command_, context);
  return reply;
}

}  // namespace trestle::engine
