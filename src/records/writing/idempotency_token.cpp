#include "records/writing/idempotency_token.hpp"

#include <algorithm>
#include <chrono>
#include <variant>
#include <vector>

#include "core/fail.hpp"
#include "json/text.hpp"
#include "ports/job_store.hpp"
#include "records/keys/native_key_codec.hpp"
#include "records/writing/marker_item.hpp"
#include "records/writing/write_request.hpp"

namespace trestle::records {
namespace {

constexpr std::chrono::hours token_lifetime{24};

item_key make_token_key(std::string_view token) {
  constexpr std::size_t max_token_size = 256;
  if (token.size() > max_token_size || !json::is_utf8(token)) {
    fail(errc::invalid_argument, "an idempotency token must be UTF-8 of at most {} bytes; got {}",
         max_token_size, quote_excerpt(token));
  }
  std::string parts;
  append_native_key_part(parts, token);
  return make_marker_key("$token", parts);
}

std::string_view get_operation_name(write_op op) {
  switch (op) {
    case write_op::put: return "put";
    case write_op::insert: return "insert";
    case write_op::erase: return "erase";
    case write_op::update: return "update";
    case write_op::upsert: return "upsert";
    case write_op::check: return "check";
    case write_op::check_absent: return "check_absent";
    case write_op::reindex: break;
  }
  return "reindex";
}

std::string format_step(std::string_view operation_name, std::string_view target,
                        std::string_view key) {
  return fmt::format("{} {}:{} {}:{}\n", operation_name, target.size(), target, key.size(), key);
}

std::string describe_step(const table_state& token_table, const transaction::step& step) {
  if (const auto* const write = std::get_if<0>(&step)) {
    // The token's own table is unnamed, so that the token stays valid in a copy of the table.
    const std::string_view table = (*write)->table->name;
    return format_step(get_operation_name((*write)->call.op),
                       table == token_table.name ? "" : table, (*write)->key.to_string());
  }
  const ports::job_operation& job = *std::get<1>(step);
  if (const auto* const push = std::get_if<ports::new_job>(&job.change)) {
    return format_step("push", job.queue.name, push->key);
  }
  // Without the job's id, so that a duplicate job that commits the same writes is a replay.
  return format_step("ack", job.queue.name, {});
}

/// Covers the operations and their keys, in any order. It omits values, such as times, which may
/// differ when a transaction is rebuilt.
std::string compute_fingerprint(const table_state& token_table, const transaction& steps) {
  std::vector<std::string> descriptions;
  descriptions.reserve(steps.size());
  for (const transaction::step& step : steps.steps()) {
    descriptions.push_back(describe_step(token_table, step));
  }
  std::ranges::sort(descriptions);
  std::string text;
  for (const std::string& description : descriptions) text += description;
  return compute_marker_hash(text);
}

}  // namespace

idempotency_token::idempotency_token(const table_state& table, const transaction& steps)
    : table_{table},
      key_{make_token_key(steps.idempotency_token())},
      fingerprint_{compute_fingerprint(table, steps)} {}

std::string idempotency_token::encode_put(const call_context& context) const {
  json::writer attributes;
  write_string_attribute(attributes, "fingerprint", fingerprint_);
  const instant expiry{table_.get_database_time(context).seconds + token_lifetime};
  placeholders names{codec::format_dialect::native};
  return encode_marker_put(context, table_, {key_, expiry, attributes.get_text()}, names, {});
}

token_state idempotency_token::compare_marker(json::value marker) const {
  // A marker without a fingerprint matches every transaction.
  const auto fingerprint = marker.find("fingerprint");
  return !fingerprint || (*fingerprint)["S"].string() == fingerprint_ ? token_state::replayed
                                                                      : token_state::mismatched;
}

token_state idempotency_token::read_state(const call_context& context) const {
  const json::document reply = table_.fetch_item(context, key_);
  const auto marker = reply.root().find("Item");
  if (!marker || has_marker_expired(context, table_, *marker)) return token_state::unused;
  return compare_marker(*marker);
}

}  // namespace trestle::records
