#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "core/fail.hpp"
#include "records/reading/projection.hpp"
#include "records/table_state.hpp"
#include "runtime/retry_on_conflict.hpp"

namespace trestle {
namespace records {
namespace {

json::writer begin_get_request(const table_state& table, const detail::target& key) {
  const entity& type = table.entities[key.entity];
  return table.begin_request(type.encode_key(type.get_values(key)));
}

/// Decodes the Item of `response` into `sink`, unless it is absent or has expired.
void decode_response(const table_state& table, const entity& type, json::value response,
                     const field_set& fields, detail::record_sink sink) {
  if (response.type() != json::value::kind::object) return;
  const auto item = response.find("Item");
  if (item && !table.has_expired(type, *item)) type.decode_into(*item, sink(), fields);
}

void read_record(const call_context& context, const table_state& table, const detail::target& key,
                 consistency mode, detail::record_sink sink,
                 std::span<const detail::member_id> projection) {
  const entity* const type = &table.entities[key.entity];
  json::writer body = begin_get_request(table, key);
  if (mode == consistency::strong) body.write_member("ConsistentRead", true);
  field_set fields = all_fields;
  if (!projection.empty()) {
    fields = find_fields(*type, projection);
    placeholders names{table.layout.dialect};
    body.write_member("ProjectionExpression", format_projection({&type, 1}, fields, {}, names));
    names.write_members(body);
  }
  decode_response(table, *type, table.fetch_reply(context, operation::get_item, body).root(),
                  fields, sink);
}

void read_records_atomically(const call_context& context,
                             std::span<const detail::table_target> reads,
                             detail::function_ref<void*(std::size_t index)> sink) {
  const ports::backend& backend = *reads.front().table->backend;
  json::writer request;
  request.begin_object().begin_array("TransactItems");
  // The service refuses to read an item twice, so duplicate keys share a response.
  std::map<std::string, std::size_t> distinct_gets;
  std::vector<std::size_t> response_indexes;
  for (const detail::table_target& read : reads) {
    if (read.table->backend.get() != &backend) {
      fail(errc::invalid_argument, "read_together: the table {} was opened on another database",
           read.table->name);
    }
    const auto [entry, is_new] = distinct_gets.emplace(
        begin_get_request(*read.table, read.key).end_object().take_text(), distinct_gets.size());
    response_indexes.push_back(entry->second);
    if (is_new) request.write_value(json::object("Get", json::encoded{entry->first}));
  }
  request.end_array();

  ports::item_reply reply;
  retry_on_conflict(context, "read_together", [&](bool /*after_backoff*/) {
    json::writer body = request;
    reply = send_request(backend, context, operation::transact_get_items, {}, body, true);
    return protocol::get_error_code(reply) != protocol::error_code::transaction_canceled;
  });
  const json::document parsed = protocol::parse_reply(reply, "read_together");
  std::vector<json::value> responses;
  for (const json::value response : parsed.root()["Responses"].elements()) {
    responses.push_back(response);
  }
  for (std::size_t index = 0; index < reads.size(); ++index) {
    const table_state& table = *reads[index].table;
    decode_response(table, table.entities[reads[index].key.entity],
                    responses.at(response_indexes[index]), all_fields, [&] { return sink(index); });
  }
}

}  // namespace
}  // namespace records

void detail::get(const table_ptr& table, const target& key, consistency mode, record_sink sink,
                 std::span<const member_id> projection) {
  records::read_record({}, *table, key, mode, sink, projection);
}

void detail::get_together(std::span<const table_target> reads,
                          function_ref<void*(std::size_t index)> sink) {
  records::read_records_atomically({}, reads, sink);
}

}  // namespace trestle
