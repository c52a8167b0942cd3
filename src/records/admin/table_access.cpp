#include "records/admin/table_access.hpp"

#include <utility>

#include "records/service.hpp"

namespace trestle::records {

protocol::table_client make_table_client(std::shared_ptr<const ports::backend> backend,
                                         std::string table_name) {
  protocol::table_client client{.name = table_name, .send = {}};
  client.resume_maintenance = [backend, table_name] {
    backend->items->resume_maintenance(table_name);
  };
  client.send = [backend = std::move(backend), table_name = std::move(table_name)](
                    const ports::call_context& context, protocol::operation id,
                    json::writer request) {
    return send_request(*backend, context, id, table_name, request, true);
  };
  return client;
}

protocol::batch_scheduler make_batch_scheduler(const ports::backend& backend,
                                               std::string table_name, std::stop_token retry_stop) {
  return {*backend.runtime,
          {},
          std::move(table_name),
          {backend.items->get_concurrency(), backend.options.batch_stall_timeout,
           std::move(retry_stop)}};
}

}  // namespace trestle::records
