#include "backends/dynamodb/stores/table_session.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "protocol/requests.hpp"
#include "trestle/uuid.hpp"

namespace trestle::dynamodb {

table_session::table_session(const table_resources& table, ports::call_context context)
    : table_{&table}, context_{std::move(context)}, concurrency_{table.items->get_concurrency()} {}

table_session table_session::with_context(ports::call_context context) const {
  table_session copy = *this;
  copy.context_ = std::move(context);
  return copy;
}

service_time table_session::get_time() const {
  const auto time = table_->items->get_time().time_since_epoch();
  return std::chrono::floor<std::chrono::microseconds>(time).count();
}

json::writer table_session::begin_request() const {
  json::writer request;
  request.begin_object().write_member("TableName", table_->name);
  return request;
}

ports::item_reply table_session::send_request(protocol::operation operation,
                                              json::writer request) const {
  const protocol::operation_traits& traits = protocol::get_traits(operation);
  const bool is_metered = context_.meter != nullptr && traits.consumes_capacity;
  if (is_metered) protocol::write_capacity_request(request);
  ports::item_reply reply = table_->items->call({.operation = traits.name,
                                                 .body = request.end_object().get_text(),
                                                 .is_idempotent = true,
                                                 .table = table_->name,
                                                 .context = context_});
  if (is_metered) context_.record_capacity(protocol::get_consumed_capacity(reply));
  return reply;
}

ports::item_reply table_session::send_get(const item_key& key) const {
  json::writer request = begin_request();
  request.write_members("ConsistentRead", true, "Key", key);
  return send_request(protocol::operation::get_item, std::move(request));
}

ports::item_reply table_session::send_write(const item_write& write) const {
  json::writer request = begin_request();
  write.write_request_members(request);
  return send_request(write.get_operation(), std::move(request));
}

ports::item_reply table_session::send_transaction(std::span<const std::string> items) const {
  json::writer request;
  request.begin_object().write_members("TransactItems", items | json::as_encoded,
                                       "ClientRequestToken", uuid::random().to_string());
  return send_request(protocol::operation::transact_write_items, std::move(request));
}

json::document table_session::parse_reply(const ports::item_reply& reply) const {
  if (protocol::get_error_code(reply) == protocol::error_code::resource_not_found) {
    fail(errc::no_such_table, "the queue table {} was deleted while in use", table_->name);
  }
  return protocol::parse_reply(reply, table_->name);
}

table_session table_session::divide_concurrency(std::size_t task_count) const {
  table_session share = *this;
  share.concurrency_ /= std::clamp<std::size_t>(task_count, 1, concurrency_);
  return share;
}

void table_session::run_parallel(std::size_t count, task work) const {
  const table_session share = divide_concurrency(count);
  table_->runtime->run_parallel(count, concurrency_,
                                [&](std::size_t index) { work(share, index); });
}

void table_session::run_bulk(std::size_t count, task work) const {
  const table_session share = divide_concurrency(count);
  make_scheduler().run(count, [&](const ports::call_context& context, std::size_t index) {
    work(share.with_context(context), index);
    return protocol::attempt_result::complete;
  });
}

protocol::batch_scheduler table_session::make_scheduler() const {
  return {*table_->runtime, context_, table_->name, {concurrency_, table_->batch_stall_timeout}};
}

protocol::table_client table_session::make_client() const {
  return {table_->name, [this](const ports::call_context& context, protocol::operation operation,
                               json::writer request) {
            return with_context(context).send_request(operation, std::move(request));
          }};
}

}  // namespace trestle::dynamodb
