#include "records/writing/marker_item.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <utility>

#include "records/keys/native_key_codec.hpp"
#include "trestle/decimal.hpp"

namespace trestle::records {
namespace {

decimal to_epoch_seconds(instant time) {
  return decimal{time.seconds.time_since_epoch().count()} +
         decimal{time.nanoseconds} * decimal{"1e-9"};
}

}  // namespace

item_key make_marker_key(std::string_view label, std::string_view parts) {
  return {fmt::format("{}{}{}", label, native_key_separator, parts), std::string{label}};
}

std::string compute_marker_hash(std::string_view data) {
  const XXH128_hash_t hash = XXH3_128bits(data.data(), data.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string encode_transaction_item(std::string_view action, json::writer open_body) {
  return json::encode(json::object(action, json::encoded{open_body.end_object().get_text()}));
}

void write_condition(json::writer& body, std::string_view condition) {
  body.write_members("ConditionExpression", condition, "ReturnValuesOnConditionCheckFailure",
                     "ALL_OLD");
}

std::string format_absence_condition(const table_layout& layout) {
  return fmt::format("attribute_not_exists({})", layout.partition_attribute);
}

std::string encode_absence_check(const table_state& table, const item_key& key) {
  json::writer body = table.begin_request(key);
  write_condition(body, format_absence_condition(table.layout));
  return encode_transaction_item("ConditionCheck", std::move(body));
}

std::string encode_marker_put(const call_context& context, const table_state& table,
                              const expiring_marker& marker, placeholders& names,
                              std::string_view alternatives) {
  json::writer body = table.begin_request();
  table.layout.write_key_members(body.begin_object("Item"), marker.key);
  body.write_fragment(marker.attributes);
  if (marker.expiry) {
    body.write_member("heldUntil", json::object("N", to_epoch_seconds(*marker.expiry).to_string()));
    body.write_member(table.layout.ttl_attribute,
                      json::object("N", json::quoted{compute_ttl(*marker.expiry)}));
  }
  body.end_object();
  const decimal now = to_epoch_seconds(table.get_database_time(context));
  write_condition(body,
                  fmt::format("{} OR heldUntil <= {}{}", format_absence_condition(table.layout),
                              names.add_number(now.to_string()), alternatives));
  names.write_members(body);
  return encode_transaction_item("Put", std::move(body));
}

bool has_marker_expired(const call_context& context, const table_state& table, json::value marker) {
  return decimal{marker["heldUntil"]["N"].string()} <=
         to_epoch_seconds(table.get_database_time(context));
}

}  // namespace trestle::records
