#include "protocol/batch_requests.hpp"

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "protocol/expressions/number.hpp"
#include "protocol/requests.hpp"

namespace trestle::protocol {
namespace {

using key_values = std::vector<std::string>;

key_values get_key_values(json::value item, std::span<const std::string> key_names) {
  key_values values;
  for (const std::string& name : key_names) {
    const auto [tag, content] = item[name].first_member();
    // A server may return a number in another notation.
    values.emplace_back(tag == "N" ? expressions::normalise_number(content.string())
                                   : content.string());
  }
  return values;
}

auto filter_unprocessed(std::span<batch_entry> entries) {
  return std::views::filter(entries, [](const batch_entry& entry) { return !entry.is_processed; });
}

void write_unprocessed_entries(json::writer& out, std::span<batch_entry> entries) {
  out.write_value(filter_unprocessed(entries) | std::views::transform(&batch_entry::json) |
                  json::as_encoded);
}

/// Returns the part of the member `member_name` of `response` that is about `table`.
std::optional<json::value> find_table_member(json::value response, std::string_view member_name,
                                             const table_client& table) {
  return response.find(member_name).and_then([&](json::value tables) {
    return tables.find(table.name);
  });
}

/// Marks the entries whose key is not in `unprocessed`, an array of elements like theirs.
attempt_result mark_processed_entries(std::span<batch_entry> entries,
                                      std::optional<json::value> unprocessed,
                                      const auto& get_element_key) {
  if (!unprocessed || unprocessed->size() == 0) {
    for (batch_entry& entry : entries) entry.is_processed = true;
    return attempt_result::complete;
  }
  std::set<key_values> unprocessed_keys;
  for (const json::value element : unprocessed->elements()) {
    unprocessed_keys.insert(get_element_key(element));
  }
  std::vector<batch_entry*> processed;
  for (batch_entry& entry : filter_unprocessed(entries)) {
    if (unprocessed_keys.erase(get_element_key(json::document{entry.json}.root())) == 0) {
      processed.push_back(&entry);
    }
  }
  if (!unprocessed_keys.empty()) {
    fail_outcome_unknown("the batch response lists an unprocessed key that was not in the request");
  }
  for (batch_entry* entry : processed) entry->is_processed = true;
  return processed.empty() ? attempt_result::rejected : attempt_result::partial;
}

}  // namespace

attempt_result attempt_batch_write(const ports::call_context& context, const table_client& table,
                                   std::span<const std::string> key_names,
                                   std::span<batch_entry> entries) {
  json::writer request;
  request.begin_object().begin_object("RequestItems").write_name(table.name);
  write_unprocessed_entries(request, entries);
  request.end_object();
  const auto reply = table.send(context, operation::batch_write_item, std::move(request));
  if (get_error_code(reply) == error_code::transaction_conflict) return attempt_result::rejected;
  const json::document response = parse_reply(reply, table.name);
  return mark_processed_entries(
      entries, find_table_member(response.root(), "UnprocessedItems", table),
      [&](json::value write) {
        // {"PutRequest":{"Item":...}} or {"DeleteRequest":{"Key":...}}
        return get_key_values(write.first_member().value.first_member().value, key_names);
      });
}

attempt_result attempt_batch_get(const ports::call_context& context, const table_client& table,
                                 std::span<const std::string> key_names,
                                 std::span<batch_entry> entries, bool is_consistent,
                                 batch_get_responses& responses,
                                 detail::function_ref<void(json::value item)> on_item) {
  json::writer request;
  request.begin_object().begin_object("RequestItems").begin_object(table.name).write_name("Keys");
  write_unprocessed_entries(request, entries);
  if (is_consistent) request.write_member("ConsistentRead", true);
  request.end_object().end_object();
  const auto reply = table.send(context, operation::batch_get_item, std::move(request));
  const json::value root = responses.documents.emplace_back(parse_reply(reply, table.name)).root();
  responses.total_size += reply.body.size();
  // First, so that no key counts as read if its item cannot be delivered.
  if (const auto items = find_table_member(root, "Responses", table)) {
    for (const json::value item : items->elements()) on_item(item);
  }
  return mark_processed_entries(
      entries,
      find_table_member(root, "UnprocessedKeys", table).transform([](json::value unprocessed) {
        return unprocessed["Keys"];
      }),
      [&](json::value key) { return get_key_values(key, key_names); });
}

void write_batch_entries(batch_scheduler& scheduler, const table_client& table,
                         std::span<const std::string> key_names, std::span<batch_entry> entries) {
  const auto groups = std::views::chunk(entries, max_batch_write_size);
  scheduler.run(groups.size(), [&](const ports::call_context& context, std::size_t group_index) {
    return attempt_batch_write(context, table, key_names,
                               groups[static_cast<std::ptrdiff_t>(group_index)]);
  });
}

}  // namespace trestle::protocol
