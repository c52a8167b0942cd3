#include "sql/records.hpp"

#include "engine/empty_row_store.hpp"

namespace trestle::sql {

std::size_t record_service::get_concurrency() const noexcept {
  constexpr std::size_t server_concurrency = 4;
  return tables_.storage.dialect.is_server ? server_concurrency : 1;
}

void record_service::resume_maintenance(std::string_view table) {
  catalog_.enable_maintenance(table);
  maintenance_.request_pass();
}

engine::request record_service::prepare_request(const ports::call_context& context,
                                                std::string_view operation, std::string_view body) {
  engine::request request{operation, body};
  if (request.get_transaction_kind() == engine::transaction_kind::write) {
    tables_.migrator.migrate(context, *tables_.storage.database);
  }
  clock_.synchronize(context);
  return request;
}

ports::item_reply record_service::apply_request(const engine::request& request,
                                                session& transaction) {
  ports::item_reply reply = execute_request(request, transaction);
  if (request.get_transaction_kind() == engine::transaction_kind::write) {
    maintenance_.notify_write();
  }
  return reply;
}

ports::item_reply record_service::call(const ports::item_request& request) {
  const engine::request parsed = prepare_request(request.context, request.operation, request.body);
  if (const ports::item_reply* const reply = parsed.find_error_reply()) return *reply;
  return parsed.get_transaction_kind() == engine::transaction_kind::write
             ? execute_write(request.context, parsed)
             : execute_read(request.context, parsed);
}

ports::item_reply record_service::execute_request(const engine::request& request,
                                                  session& transaction) {
  rows store{transaction, tables_};
  ports::item_reply reply = request.execute(catalog_, store);
  store.delete_placeholders();
  return reply;
}

ports::item_reply record_service::execute_read(const ports::call_context& context,
                                               const engine::request& request) {
  if (!tables_.migrator.has_tables(context, *tables_.storage.database)) {
    engine::empty_row_store store;
    return request.execute(catalog_, store);
  }
  ports::item_reply reply;
  const auto execute = [&](session& reader) { reply = execute_request(request, reader); };
  if (request.get_transaction_kind() == engine::transaction_kind::read_latest) {
    tables_.storage.database->read_latest(context, execute);
  } else {
    tables_.storage.database->read(context, execute);
  }
  return reply;
}

ports::item_reply record_service::execute_write(const ports::call_context& context,
                                                const engine::request& request) {
  ports::item_reply reply;
  tables_.storage.database->write(
      context, [&](session& writer) { reply = execute_request(request, writer); });
  const std::string_view altered_table = request.get_altered_table();
  if (!altered_table.empty() && reply.failure.empty()) {
    maintenance_.finish_deletion(context, altered_table);
    maintenance_.request_pass();
  } else {
    maintenance_.notify_write();
  }
  return reply;
}

}  // namespace trestle::sql
