#include "records/writing/single_write.hpp"

#include <string>
#include <utility>

#include "core/fail.hpp"
#include "records/writing/commit.hpp"
#include "runtime/retry_on_conflict.hpp"

namespace trestle {
namespace records {
namespace {

enum class return_values : std::uint8_t { none, all_old, all_new, updated_new };

operation get_operation(write_action action) {
  if (action == write_action::put) return operation::put_item;
  return action == write_action::erase ? operation::delete_item : operation::update_item;
}

/// The item of `source` in JSON if another writer is waiting for it, and otherwise empty.
std::string encode_item_for_waiter(const pending_write& write,
                                   const std::optional<snapshot>& source) {
  const auto item = source && write.has_key_waiters() ? source->get_stored_item() : std::nullopt;
  return item ? item->text() : std::string{};
}

write_outcome finish_refused_write(pending_write& write) {
  write.unlock_key(encode_item_for_waiter(write, write.stored));
  const bool returns_record = write.request.call.returned_record != returning::nothing;
  return {{write.reason}, returns_record ? std::move(write.stored) : std::nullopt};
}

/// For an applied write whose plan, rather than a reply, has the record.
write_outcome finish_from_plan(pending_write& write) {
  const write_request& request = write.request;
  write_outcome outcome{.status = {.version = write.plan.version},
                        .is_unchanged = write.plan.action == write_action::condition_check &&
                                        !write.plan.needs_transaction()};
  if (request.call.returned_record == returning::previous) {
    outcome.record = std::move(write.stored);
  } else if (request.call.returned_record == returning::current && !write.plan.item.empty()) {
    outcome.record =
        snapshot::from_item(*request.table, request.type, json::document{write.plan.item});
  }
  write.unlock_key(std::move(write.plan.item));
  return outcome;
}

write_outcome finish_from_reply(pending_write& write, const std::string& reply,
                                return_values returned) {
  const write_request& request = write.request;
  write_outcome outcome{
      {.version = write.plan.version},
      snapshot::from_reply(*request.table, request.type, json::document{reply}, "Attributes")};
  write.unlock_key(returned == return_values::all_new
                       ? encode_item_for_waiter(write, outcome.record)
                       : std::move(write.plan.item));
  if (write.plan.action == write_action::update && !request.type.declared.version.empty()) {
    const auto item = outcome.record->get_stored_item();
    outcome.status.version =
        (item ? request.type.get_version(*item) : 0) + (returned == return_values::all_old ? 1 : 0);
  }
  if (request.call.returned_record == returning::nothing) outcome.record.reset();
  return outcome;
}

/// Asks for the least that the service must return.
return_values write_return_values(pending_write& write) {
  const write_request& request = write.request;
  const auto write_choice = [&](return_values choice, std::string_view name) {
    write.plan.body.write_member("ReturnValues", name);
    return choice;
  };
  if (request.call.returned_record == returning::previous) {
    return write_choice(return_values::all_old, "ALL_OLD");
  }
  if (write.plan.action != write_action::update) return return_values::none;
  if (request.call.returned_record == returning::current) {
    return write_choice(return_values::all_new, "ALL_NEW");
  }
  const bool is_version_unknown = !request.type.declared.version.empty() && !request.version &&
                                  request.call.op != write_op::reindex;
  return is_version_unknown ? write_choice(return_values::updated_new, "UPDATED_NEW")
                            : return_values::none;
}

/// Returns nothing if the write must be planned again.
std::optional<write_outcome> send_single_request(pending_write& write) {
  using enum protocol::error_code;
  const write_request& request = write.request;
  const return_values returned = write_return_values(write);
  const ports::item_reply reply = request.table->send_request(
      write.context, get_operation(write.plan.action), write.plan.body, write.plan.is_idempotent);
  const protocol::error_code code = protocol::get_error_code(reply);
  if (code == none) {
    return returned == return_values::none ? finish_from_plan(write)
                                           : finish_from_reply(write, reply.body, returned);
  }
  write.may_have_applied = write.may_have_applied || reply.may_have_applied;
  if (code == conditional_check_failed) {
    write.set_snapshot(
        snapshot::from_reply(*request.table, request.type, json::document{reply.body}, "Item"));
  } else if (code != transaction_conflict &&
             (code != validation || !write.try_read_after_validation_error())) {
    protocol::throw_reply_error(reply, request.type.get_name());
  }
  return std::nullopt;
}

void prepare_single_write(pending_write& write, int attempt_index, bool after_backoff) {
  if (attempt_index > 0) write.lock_key();
  if (write.try_plan_without_snapshot(write_route::single_request)) return;
  write.lock_key();
  if (!write.stored || after_backoff) write.read_snapshot();
  write.plan_from_snapshot(write_route::single_request);
}

/// Returns nothing if the write was neither applied nor refused.
std::optional<write_outcome> attempt_write(pending_write& write, int attempt_index,
                                           bool after_backoff) {
  const commit_request commit{*write.request.table->backend, write.context, {&write, 1}};
  if (write.reason != refusal::none) return finish_refused_write(write);
  if (should_lock_rows(commit.backend, attempt_index)) {
    if (commit_with_row_locks(commit).is_applied) return finish_from_plan(write);
  } else {
    prepare_single_write(write, attempt_index, after_backoff);
    if (write.reason != refusal::none) return finish_refused_write(write);
    if (write.plan.needs_transaction()) {
      if (commit_planned_writes(commit).is_applied) return finish_from_plan(write);
    } else if (write.plan.action == write_action::condition_check) {
      return finish_from_plan(write);
    } else if (auto outcome = send_single_request(write)) {
      return outcome;
    }
  }
  if (write.reason != refusal::none) return finish_refused_write(write);
  return std::nullopt;
}

/// Executes `request`, and decodes the record that it returns into `sink`.
detail::write_status execute_into_sink(const call_context& context, const write_request& request,
                                       detail::record_sink sink) {
  const write_outcome outcome = execute_write(context, request);
  if (!outcome.record) return outcome.status;
  const bool is_applied = outcome.status.reason == refusal::none;
  // A record that has just been written is returned even if it has already expired.
  const auto item = is_applied && request.call.returned_record == returning::current
                        ? outcome.record->get_stored_item()
                        : outcome.record->get_live_item();
  try {
    if (item) request.type.decode_into(*item, sink());
  } catch (const error& failure) {
    if (!is_applied) throw;
    fail(failure.code(), "the write was applied, but its result cannot be read: {}",
         failure.cause());
  }
  return outcome.status;
}

}  // namespace

write_outcome execute_write(const call_context& context, const write_request& request,
                            std::optional<snapshot> stored) {
  pending_write write{context, request};
  if (stored) write.set_snapshot(std::move(*stored));
  std::optional<write_outcome> outcome;
  try {
    int attempt_index = 0;
    retry_on_conflict(context, request.type.get_name(), [&](bool after_backoff) {
      outcome = attempt_write(write, attempt_index++, after_backoff);
      return outcome.has_value();
    });
  } catch (const error& failure) {
    if (!write.may_have_applied) throw;
    fail_outcome_unknown(failure.cause());
  }
  // For a reindex, a refusal means only that nothing is left to do.
  if (write.may_have_applied && write.reason != refusal::none &&
      request.call.op != write_op::reindex) {
    fail_outcome_unknown("its repetition was refused");
  }
  return std::move(*outcome);
}

}  // namespace records

detail::write_status detail::write(const table_ptr& table, write_call call, record_sink sink) {
  return records::execute_into_sink({}, {table, std::move(call)}, sink);
}

detail::write_status detail::modify(const table_ptr& table, const target& key,
                                    function_ref<bool(void* record)> edit, record_sink sink) {
  records::write_request request{
      table, {.op = write_op::update, .subject = key, .returned_record = returning::current}};
  request.edit = edit;
  return records::execute_into_sink({}, request, sink);
}

}  // namespace trestle
