#include "records/batches/record_batches.hpp"

#include <memory>
#include <utility>

#include "records/writing/single_write.hpp"
#include "records/writing/write_plan.hpp"
#include "runtime/runtime.hpp"

namespace trestle {
namespace records {
namespace {

/// Adds a put of a record or an erase of a key, as `table::put` or `table::erase` would apply it.
void add_record_write(batch_writer& writer, const detail::table_ptr& table,
                      const detail::target& input, detail::input_copier copy_input) {
  const entity& type = table->entities[input.entity];
  const bool is_erase = input.get_key_fields != nullptr;
  if (requires_individual_write(type, input)) {
    const std::shared_ptr<const void> owner = copy_input();
    detail::write_call call{is_erase ? write_op::erase : write_op::put, input};
    call.subject.object = owner.get();
    auto request = std::make_unique<write_request>(table, std::move(call), owner);
    batch_writer::item_identity identity{request->key.partition, request->key.sort};
    writer.add_conditional_write(std::move(identity),
                                 [request = std::move(request)](const call_context& context) {
                                   return execute_write(context, *request).status.reason;
                                 });
    return;
  }
  std::vector<const void*> values = type.get_values(input);
  if (is_erase) {
    const item_key key = type.encode_key(values);
    writer.add_delete({key.partition, key.sort},
                      [&](json::writer& out) { table->layout.write_key(out, key); });
    return;
  }
  type.annotate_errors([&] { type.check_expiry(values); });
  const auto updated_at =
      set_timestamp_field(type.declared.updated_at, table->backend->runtime->get_time(), values);
  add_record_put(writer, type, values);
}

}  // namespace

std::vector<std::string> get_primary_key_names(const table_layout& layout) {
  return {std::string{layout.partition_attribute}, std::string{layout.sort_attribute}};
}

batch_writer make_batch_writer(const table_state& table) {
  return {table.backend, table.name, get_primary_key_names(table.layout)};
}

void add_record_put(batch_writer& writer, const entity& type, field_values values) {
  const item_key key = type.encode_key(values);
  writer.add_put({key.partition, key.sort}, [&](json::writer& out) {
    type.annotate_errors([&] { type.write_item(out, key, values); });
  });
}

void add_or_record_failure(batch_writer& writer, detail::function_ref<void()> add) {
  try {
    add();
  } catch (const batch_error&) {
    throw;
  } catch (const error& cause) {
    writer.add_invalid_input(cause);
  }
}

}  // namespace records

void detail::write_many(const table_ptr& table, function_ref<void(write_consumer)> inputs) {
  records::batch_writer writer = records::make_batch_writer(*table);
  inputs([&](const target& input, input_copier copy_input) {
    records::add_or_record_failure(
        writer, [&] { records::add_record_write(writer, table, input, copy_input); });
  });
  writer.flush();
}

}  // namespace trestle
