#include "backends/dynamodb/stores/job_index.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace trestle::dynamodb {
namespace {

constexpr std::size_t max_page_size = 1000;

/// Appends one page to `entries`, and returns whether more may follow.
bool query_index(const table_session& session, const key_range& range, std::size_t limit,
                 bool is_ascending, std::vector<index_entry>& entries) {
  json::writer request = session.begin_request();
  request.write_members("IndexName", job_index_name, "ConsistentRead", true);
  request.write_members("Limit", std::min(limit, max_page_size), "ScanIndexForward", is_ascending);
  request.write_member("KeyConditionExpression", "pk = :pk AND place BETWEEN :first AND :last");
  request.write_member(
      "ExpressionAttributeValues",
      json::object(":pk", attribute_value{range.partition}, ":first", attribute_value{range.first},
                   ":last", attribute_value{range.last}));
  const json::document response =
      session.parse_reply(session.send_request(protocol::operation::query, std::move(request)));
  for (const json::value item : response.root()["Items"].elements()) entries.emplace_back(item);
  return response.root().find("LastEvaluatedKey").has_value();
}

timestamp to_timestamp(service_time time) { return timestamp{std::chrono::microseconds{time}}; }

std::optional<timestamp> to_optional_timestamp(service_time time) {
  return time == 0 ? std::nullopt : std::optional{to_timestamp(time)};
}

}  // namespace

index_entry::index_entry(json::value item)
    : sort_key{read_bytes(item, "place")},
      id{read_integer(item, "id")},
      priority{static_cast<std::int32_t>(read_integer(item, "priority"))},
      attempts{static_cast<int>(read_integer(item, "attempts"))},
      fence{read_integer(item, "fence")},
      lease_until{read_integer(item, "lease_until")},
      due_at{read_integer(item, "due_at")},
      finished_at{read_integer(item, "finished_at")},
      key{read_bytes(item, "dedup_key")} {}

job_state index_entry::get_state(service_time now) const {
  if (is_stored_as(storage_state::finished)) return job_state::done;
  if (is_stored_as(storage_state::dead)) return job_state::dead;
  if (is_stored_as(storage_state::ready) || get_ready_time() <= now) return job_state::ready;
  return lease_until != 0 ? job_state::leased : job_state::delayed;
}

job_record parse_job_record(json::value item, service_time now) {
  index_entry job{item};
  const bool is_cancelled = read_integer(item, "cancelled") != 0;
  return {{.id = job.id,
           .state = is_cancelled ? job_state::cancelled : job.get_state(now),
           .priority = job.priority,
           .attempt = job.attempts,
           .fence = job.fence,
           .key = std::move(job.key),
           .status = read_bytes(item, "job_status"),
           .last_error = read_bytes(item, "last_error"),
           .pushed_by = read_bytes(item, "pushed_by"),
           .pushed_at = to_timestamp(read_integer(item, "pushed_at")),
           .due_at = to_timestamp(job.due_at),
           .taken_by = read_bytes(item, "taken_by"),
           .taken_at = to_optional_timestamp(read_integer(item, "taken_at")),
           .finished_at = to_optional_timestamp(job.finished_at)},
          read_bytes(item, "payload")};
}

key_range make_state_range(std::string partition, storage_state first, storage_state last) {
  return {std::move(partition), get_lower_bound(first), get_upper_bound(last)};
}

std::vector<index_entry> read_first_entries(const table_session& session, key_range range,
                                            std::size_t limit) {
  std::vector<index_entry> entries;
  while (entries.size() < limit &&
         query_index(session, range, limit - entries.size(), true, entries)) {
    if (!entries.empty()) range.first = get_successor(entries.back().sort_key);
  }
  return entries;
}

std::optional<index_entry> read_last_entry(const table_session& session, const key_range& range) {
  std::vector<index_entry> entries;
  query_index(session, range, 1, false, entries);
  if (entries.empty()) return std::nullopt;
  return std::move(entries.front());
}

void visit_pages(const table_session& session, key_range range,
                 detail::function_ref<bool(std::vector<index_entry>& page)> visit) {
  for (bool has_more = true; has_more;) {
    std::vector<index_entry> page;
    session.run_bulk(1, [&](const table_session& attempt, std::size_t /*index*/) {
      page = read_first_entries(attempt, range, max_page_size);
    });
    if (page.empty()) return;
    range.first = get_successor(page.back().sort_key);
    has_more = page.size() == max_page_size;
    if (!visit(page)) return;
  }
}

}  // namespace trestle::dynamodb
