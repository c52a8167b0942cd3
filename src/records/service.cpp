#include "records/service.hpp"

#include <utility>

#include "runtime/observation.hpp"

namespace trestle::records {

ports::item_reply observe_request(
    const ports::backend& backend, const call_context& context, std::string_view operation_name,
    std::string_view table, detail::function_ref<ports::item_reply(const call_context&)> send) {
  return observe_call(backend.options, operation_name, table, context, send,
                      [](const ports::item_reply& reply, event& finished) {
                        finished.consumed_capacity = protocol::get_consumed_capacity(reply);
                        finished.failure = reply.failure;
                      });
}

ports::item_reply send_request(const ports::backend& backend, const call_context& context,
                               operation id, std::string_view table, json::writer& open_body,
                               bool is_idempotent) {
  const protocol::operation_traits& traits = protocol::get_traits(id);
  if (backend.options.observer && traits.consumes_capacity) {
    protocol::write_capacity_request(open_body);
  }
  const std::string_view body = open_body.end_object().get_text();
  return observe_request(backend, context, traits.name, table, [&](const call_context& metered) {
    return backend.items->call({.operation = traits.name,
                                .body = body,
                                .is_idempotent = is_idempotent,
                                .table = table,
                                .context = metered});
  });
}

}  // namespace trestle::records
