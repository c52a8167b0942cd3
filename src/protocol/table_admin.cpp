#include "protocol/table_admin.hpp"

#include <algorithm>
#include <chrono>
#include <ranges>
#include <utility>

#include "core/backoff.hpp"
#include "core/fail.hpp"
#include "protocol/requests.hpp"
#include "protocol/table_schema_parser.hpp"
#include "protocol/table_schema_writer.hpp"
#include "runtime/sleep.hpp"

namespace trestle::protocol {
namespace {

/// How long DynamoDB's eventually consistent metadata may deny that a created table exists.
constexpr std::chrono::minutes table_visibility_timeout{2};

/// Whether a change is in progress, during which DynamoDB refuses others.
bool is_changing(const table_description& description) {
  return description.status != "ACTIVE" ||
         std::ranges::any_of(description.index_statuses | std::views::values,
                             [](std::string_view status) { return status != "ACTIVE"; });
}

bool is_index_usable(const table_description& description, const index_schema& index) {
  if (!index.is_global) return true;
  const auto found = description.index_statuses.find(index.name);
  return found != description.index_statuses.end() &&
         (found->second == "ACTIVE" || found->second == "UPDATING");
}

bool covers_projection(const index_schema& existing, const index_schema& expected) {
  if (existing.projection == projection_type::all) return true;
  return expected.projection != projection_type::all &&
         std::ranges::all_of(expected.included_attributes, [&](const std::string& name) {
           return std::ranges::contains(existing.included_attributes, name);
         });
}

void check_existing_index(std::string_view table_name, const index_schema* existing,
                          const index_schema& expected) {
  if (existing == nullptr) {
    if (expected.is_global) return;
    fail(errc::unsupported,
         "table {} lacks the local index {}, which can only be created with a table; use a global "
         "index, or copy the items to a new table",
         quote_excerpt(table_name), quote_excerpt(expected.name));
  }
  if (existing->is_global == expected.is_global && existing->keys == expected.keys &&
      covers_projection(*existing, expected)) {
    return;
  }
  const auto describe_index = [](const index_schema& index) {
    return fmt::format("{} with the key {} and the projection {}",
                       index.is_global ? "global" : "local", index.keys.to_string(),
                       get_projection_name(index.projection));
  };
  fail(errc::unsupported, "index {} of table {} has another schema: it is {}, and must be {}",
       quote_excerpt(expected.name), quote_excerpt(table_name), describe_index(*existing),
       describe_index(expected));
}

/// Returns `index` with the kind of capacity that the billing mode of `table` requires.
index_schema adapt_to_billing_mode(index_schema index, const table_schema& table) {
  if (table.is_on_demand() || index.provisioned == throughput{}) {
    index.provisioned = table.provisioned;
  }
  if (!table.is_on_demand()) index.on_demand_limit = {};
  return index;
}

}  // namespace

void check_table_keys(std::string_view table_name, const key_schema& existing_keys,
                      const key_schema& expected_keys) {
  if (existing_keys == expected_keys) return;
  fail(errc::unsupported, "table {} exists with the key {}, not {}", quote_excerpt(table_name),
       existing_keys.to_string(), expected_keys.to_string());
}

table_admin::table_admin(ports::call_context context, table_client client)
    : context_{std::move(context)}, client_{std::move(client)} {}

std::optional<table_description> table_admin::find_description() {
  const auto reply = client_.send(context_, operation::describe_table, client_.begin_request());
  if (get_error_code(reply) == error_code::resource_not_found) return std::nullopt;
  visibility_deadline_.reset();
  return parse_table_description(parse_reply(reply, client_.name).root()["Table"]);
}

std::string table_admin::get_ttl_attribute() {
  const json::document reply = read_metadata(operation::describe_time_to_live);
  const json::value ttl = reply.root()["TimeToLiveDescription"];
  const std::string_view status = ttl["TimeToLiveStatus"].string();
  return std::string{status == "ENABLED" || status == "ENABLING" ? ttl["AttributeName"].string()
                                                                 : ""};
}

table_description table_admin::create_if_missing(const table_schema& schema) {
  while (true) {
    auto description = find_description();
    is_new_ = is_new_ || !description || description->status == "CREATING";
    if (description) {
      is_created_ = true;
      if (description->is_usable()) return std::move(*description);
      if (description->status != "CREATING" && description->status != "DELETING") {
        fail(errc::unavailable, "table {} has the status {}", quote_excerpt(client_.name),
             quote_excerpt(description->status));
      }
      wait_before_next_poll();
      continue;
    }
    // Repeating CreateTable tells a table that is not yet visible from one that was dropped.
    json::writer request = client_.begin_request();
    write_table_creation(request, schema);
    try_change(operation::create_table, std::move(request));
  }
}

void table_admin::add_missing_indexes(const table_schema& schema, table_description description) {
  for (;; description = get_description()) {
    const index_schema* missing_index = nullptr;
    bool is_complete = true;
    for (const index_schema& index : schema.indexes) {
      const index_schema* const existing = description.schema.find_index(index.name);
      check_existing_index(client_.name, existing, index);
      if (existing == nullptr) missing_index = &index;
      is_complete = is_complete && is_index_usable(description, index);
    }
    if (is_complete) return;
    if (missing_index == nullptr || is_changing(description)) {
      wait_before_next_poll();
      continue;
    }
    json::writer request = client_.begin_request();
    write_index_creation(request, description.schema.keys,
                         adapt_to_billing_mode(*missing_index, description.schema));
    try_change(operation::update_table, std::move(request));
  }
}

void table_admin::enable_ttl(std::string_view ttl_attribute) {
  std::string current_attribute;
  while ((current_attribute = get_ttl_attribute()).empty()) {
    json::writer request = client_.begin_request();
    write_ttl_specification(request, ttl_attribute);
    if (try_change(operation::update_time_to_live, std::move(request))) return;
  }
  if (current_attribute != ttl_attribute) {
    fail(errc::unsupported, "table {} has the TTL attribute {}, not {}",
         quote_excerpt(client_.name), quote_excerpt(current_attribute),
         quote_excerpt(ttl_attribute));
  }
}

void table_admin::drop_index(std::string_view index_name) {
  while (const auto description = find_description()) {
    if (!description->index_statuses.contains(index_name)) return;
    if (is_changing(*description)) {
      wait_before_next_poll();
      continue;
    }
    json::writer request = client_.begin_request();
    request.write_member(
        "GlobalSecondaryIndexUpdates",
        json::array(json::object("Delete", json::object("IndexName", index_name))));
    try_change(operation::update_table, std::move(request));
  }
}

void table_admin::drop_table() {
  // DeleteTable comes first, because DescribeTable may not yet show a table that was just created.
  while (true) {
    const auto reply = client_.send(context_, operation::delete_table, client_.begin_request());
    const error_code code = get_error_code(reply);
    if (code == error_code::resource_not_found) return;
    if (code == error_code::none) break;
    if (code != error_code::resource_in_use) throw_reply_error(reply, client_.name);
    const auto description = find_description();
    if (description && description->status == "DELETING") break;
    wait_before_next_poll();
  }
  // Any other status belongs to a new table of the same name.
  for (auto description = find_description(); description && description->status == "DELETING";
       description = find_description()) {
    wait_before_next_poll();
  }
}

table_description table_admin::get_description() {
  return parse_table_description(read_metadata(operation::describe_table).root()["Table"]);
}

json::document table_admin::read_metadata(operation name) {
  while (true) {
    const auto reply = client_.send(context_, name, client_.begin_request());
    if (!is_created_ || get_error_code(reply) != error_code::resource_not_found) {
      if (name == operation::describe_table) visibility_deadline_.reset();
      return parse_reply(reply, client_.name);
    }
    wait_for_visibility(reply);
  }
}

/// Returns false, after a pause, if the caller must read the table's state again.
bool table_admin::try_change(operation name, json::writer request) {
  constexpr int max_refusal_count = 6;
  ports::item_reply reply;
  try {
    reply = client_.send(context_, name, std::move(request));
  } catch (const ports::throttled_error&) {
    // DynamoDB limits how many tables and indexes may change at once.
    if (++refusal_count_ == max_refusal_count) throw;
    wait_before_next_poll();
    return false;
  }
  const error_code code = get_error_code(reply);
  if (code == error_code::none) {
    refusal_count_ = 0;
    return true;
  }
  if (code == error_code::resource_in_use || code == error_code::resource_not_found) {
    wait_for_visibility(reply);
    return false;
  }
  // A change that a racing process made first is refused as invalid, and is then no longer due.
  if (name == operation::create_table || ++refusal_count_ == max_refusal_count) {
    throw_reply_error(reply, client_.name);
  }
  wait_before_next_poll();
  return false;
}

/// Pauses after `reply`, which contradicts an earlier one. Throws if that persists.
void table_admin::wait_for_visibility(const ports::item_reply& reply) {
  if (!visibility_deadline_) visibility_deadline_ = make_deadline(table_visibility_timeout);
  if (steady_clock::now() >= *visibility_deadline_) {
    fail(errc::unavailable, "table {} still answered {} after {} minutes: {}",
         quote_excerpt(client_.name), reply.failure, table_visibility_timeout.count(),
         get_error_message(reply));
  }
  wait_before_next_poll();
}

void table_admin::wait_before_next_poll() {
  using namespace std::chrono_literals;
  if (client_.resume_maintenance) client_.resume_maintenance();
  if (!sleep_for(context_, get_backoff(poll_count_++, 50ms, 5s))) {
    fail(errc::unavailable, "the wait for table {} was stopped or reached its deadline",
         quote_excerpt(client_.name));
  }
}

}  // namespace trestle::protocol
