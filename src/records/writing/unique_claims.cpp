#include "records/writing/unique_claims.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "codec/attribute_writer.hpp"
#include "core/fail.hpp"
#include "records/keys/native_key_codec.hpp"
#include "records/snapshot.hpp"
#include "records/writing/marker_item.hpp"
#include "trestle/uuid.hpp"

namespace trestle::records {
namespace {

/// Adds the claim on `fields`, unless one of them is empty.
void add_claim(std::vector<item_key>& claims, const entity& type, field_list fields,
               field_values values) {
  const auto is_empty = [&](std::size_t field) {
    return codec::is_omitted(type.get_value(values, field), type.layout.dialect);
  };
  if (std::ranges::any_of(fields, is_empty)) return;
  std::string parts;
  append_native_key_part(parts, type.get_name());
  for (const std::size_t field : fields) append_native_key_part(parts, type.get_field(field).name);
  for (const std::size_t field : fields) {
    append_native_key_part(parts, type.get_value(values, field));
  }
  item_key claim = make_marker_key("$unique", parts);
  if (claim.partition.size() > max_partition_key_size) {
    fail(errc::invalid_argument,
         "field {}: a unique value must fit a key of {} bytes, and this one needs {}",
         type.get_field(fields.front()).name, max_partition_key_size, claim.partition.size());
  }
  claims.push_back(std::move(claim));
}

std::vector<item_key> get_item_claims(const entity& type, json::value item) {
  std::vector<item_key> claims;
  for (const field_list fields : type.declared.unique) {
    try {
      add_claim(claims, type, fields,
                type.get_values(type.decode_record(item, make_field_set(fields)).get()));
    } catch (const error&) {
      continue;  // A value that cannot be decoded was never claimed, and must not block its repair.
    }
  }
  return claims;
}

std::string format_holder_alternatives(std::span<const item_key* const> holders,
                                       placeholders& names) {
  std::string text;
  for (const item_key* holder : holders) {
    text += " OR heldBy = " + names.add_string(holder->to_string());
  }
  return text;
}

}  // namespace

field_set get_claim_fields(const entity& type) {
  field_set fields;
  for (const field_list unique_fields : type.declared.unique) {
    fields |= make_field_set(unique_fields) | make_field_set(type.declared.expires);
  }
  return fields;
}

claim_changes compute_claim_changes(const entity& type, std::optional<json::value> before,
                                    field_values after) {
  claim_changes changes;
  if (before) changes.released = get_item_claims(type, *before);
  if (after.empty()) return changes;
  for (const field_list fields : type.declared.unique) {
    add_claim(changes.acquired, type, fields, after);
  }
  changes.expiry = type.get_expiry(after);
  const bool changes_expiry = before && changes.expiry != type.get_expiry(*before);
  std::erase_if(changes.acquired, [&](const item_key& claim) {
    return std::erase(changes.released, claim) > 0 && !changes_expiry;
  });
  return changes;
}

std::optional<std::string> find_orphaned_claim_id(const call_context& context,
                                                  const table_state& table, const entity& type,
                                                  json::value claim) {
  const snapshot holder = snapshot::read_item(
      context, table, type, item_key::from_string(get_string_attribute(claim, "heldBy")));
  const auto live_item = holder.get_live_item();
  if (live_item &&
      std::ranges::contains(get_item_claims(type, *live_item), table.layout.read_key(claim))) {
    return std::nullopt;
  }
  // If the holder acquires the value again meanwhile, the claim gets a new id.
  return std::string{get_string_attribute(claim, "claimId")};
}

std::string encode_claim_put(const call_context& context, const table_state& table,
                             const claim_acquisition& acquisition) {
  placeholders names{codec::format_dialect::native};
  std::string alternatives = format_holder_alternatives(std::array{&acquisition.holder}, names);
  alternatives += format_holder_alternatives(acquisition.releasers, names);
  for (const std::string& id : acquisition.orphaned_ids) {
    alternatives += " OR claimId = " + names.add_string(id);
  }
  json::writer attributes;
  write_string_attribute(attributes, "heldBy", acquisition.holder.to_string());
  write_string_attribute(attributes, "claimId", uuid::random().to_string());
  return encode_marker_put(context, table,
                           {acquisition.claim, acquisition.expiry, attributes.get_text()}, names,
                           alternatives);
}

std::string encode_claim_delete(const table_state& table, const item_key& claim,
                                std::span<const item_key* const> releasers) {
  placeholders names{codec::format_dialect::native};
  json::writer body = table.begin_request(claim);
  body.write_member("ConditionExpression", format_absence_condition(table.layout) +
                                               format_holder_alternatives(releasers, names));
  names.write_members(body);
  return encode_transaction_item("Delete", std::move(body));
}

}  // namespace trestle::records
