#include "records/table_state.hpp"

#include <utility>

#include "protocol/table_name.hpp"
#include "runtime/runtime.hpp"
#include "trestle/detail/kind_of.hpp"

namespace trestle {
namespace records {

table_state::table_state(std::shared_ptr<const ports::backend> backend, std::string name,
                         trestle::layout preset,
                         std::span<const detail::entity_info* const> declarations)
    : backend{std::move(backend)}, layout{preset, std::move(name)} {
  protocol::check_table_name(layout.table_name);
  entities.reserve(declarations.size());
  for (const detail::entity_info* declared : declarations) entities.emplace_back(*declared, layout);
}

json::writer table_state::begin_request() const {
  json::writer body;
  body.begin_object().write_member("TableName", name);
  return body;
}

json::writer table_state::begin_request(const item_key& key) const {
  json::writer body = begin_request();
  layout.write_key(body.write_name("Key"), key);
  return body;
}

json::document table_state::fetch_item(const call_context& context, const item_key& key) const {
  return fetch_reply(context, operation::get_item,
                     begin_request(key).write_member("ConsistentRead", true));
}

instant table_state::get_database_time(const call_context& context) const {
  backend->items->synchronize_clock(context);
  return converter<timestamp>::store(backend->items->get_time());
}

bool table_state::has_expired(const entity& type, json::value item) const {
  const auto expiry = type.get_expiry(item);
  return expiry && *expiry <= converter<timestamp>::store(backend->items->get_time());
}

void run_requests_in_parallel(const ports::backend& backend, std::size_t count,
                              detail::function_ref<void(std::size_t)> work) {
  backend.runtime->run_parallel(count, backend.items->get_concurrency(), work);
}

}  // namespace records

detail::table_ptr detail::open_table(std::shared_ptr<const ports::backend> backend,
                                     std::string name, layout format,
                                     std::span<const entity_info* const> entities) {
  return std::make_shared<const records::table_state>(std::move(backend), std::move(name), format,
                                                      entities);
}

const std::string& detail::get_table_name(const table_ptr& table) { return table->name; }

}  // namespace trestle
