#include "protocol/requests.hpp"

#include "core/fail.hpp"

namespace trestle::protocol {

void write_capacity_request(json::writer& request) {
  request.write_member("ReturnConsumedCapacity", "TOTAL");
}

double get_consumed_capacity(const ports::item_reply& reply) {
  if (!reply.failure.empty()) return 0;
  const json::document parsed{reply.body};
  const auto consumed = parsed.root().find("ConsumedCapacity");
  const auto get_units = [](json::value entry) {
    const auto found = entry.find("CapacityUnits");
    return found ? found->number() : 0;
  };
  if (!consumed) return 0;
  if (consumed->type() != json::value::kind::array) return get_units(*consumed);
  double total = 0;
  for (const json::value table : consumed->elements()) total += get_units(table);
  return total;
}

std::string get_error_message(const ports::item_reply& reply) {
  const json::document parsed{reply.body};
  for (const std::string_view member : {"message", "Message"}) {
    if (const auto found = parsed.root().find(member)) return std::string{found->string()};
  }
  return reply.failure;
}

void throw_reply_error(const ports::item_reply& reply, std::string_view subject) {
  const std::string message = get_error_message(reply);
  const error_traits& traits = find_error(reply.failure);
  const bool is_validation = traits.id == error_code::validation;
  // DynamoDB has no error code for a missing index; only the message identifies it.
  if (traits.category == errc::no_such_table ||
      (is_validation && message.contains("specified index"))) {
    fail(errc::no_such_table,
         "{}: the table or index does not exist; call create_if_missing() ({})", subject, message);
  }
  if (is_validation) fail(traits.category, "{}: {}", subject, message);
  fail(traits.category, "{}: {}: {}", subject, reply.failure, message);
}

json::document parse_reply(const ports::item_reply& reply, std::string_view subject) {
  if (!reply.failure.empty()) throw_reply_error(reply, subject);
  return json::document{reply.body};
}

ports::item_reply make_error_reply(error_code code, std::string_view message,
                                   std::string_view extra_members) {
  const error_traits& traits = get_traits(code);
  json::writer body;
  body.begin_object()
      .write_member("__type", fmt::format("{}#{}", traits.type_namespace, traits.name))
      .write_member(traits.message_member, message)
      .write_fragment(extra_members)
      .end_object();
  return {.failure = std::string{traits.name}, .body = body.take_text(json::padding)};
}

}  // namespace trestle::protocol
