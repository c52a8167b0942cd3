#include "records/entity.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "codec/attribute_writer.hpp"
#include "codec/scalars.hpp"
#include "core/fail.hpp"
#include "protocol/expressions/item_size.hpp"

namespace trestle::records {
namespace {

constexpr std::size_t max_encoded_item_size = std::size_t{400} * 1024;
/// 9999-12-31T23:59:59Z. In milliseconds, every time after January 1978 is greater.
constexpr std::int64_t max_expiry_seconds = 253'402'300'799;

/// An error whose message already names the record type.
struct item_decode_error : error {
  using error::error;
};

/// DynamoDB counts an item once, and again for each local index that contains it.
void check_item_size(std::string_view item, std::size_t copy_count) {
  if (item.size() * copy_count <= max_encoded_item_size) return;  // Its JSON is an upper bound.
  const json::document parsed{item};
  const std::size_t size = expressions::get_item_size(parsed.root()) * copy_count;
  if (size <= max_encoded_item_size) return;
  std::pair<std::size_t, std::string_view> largest;
  for (const auto [name, value] : parsed.root().members()) {
    largest = std::max(largest, {value.text().size(), name});
  }
  fail(errc::invalid_argument,
       "the item would be {} bytes{}, and the limit is {} (400 KB); its largest field is {}", size,
       copy_count > 1 ? " with its copies in local indexes" : "", max_encoded_item_size,
       largest.second);
}

}  // namespace

std::int64_t compute_ttl(instant expiry) {
  return expiry.seconds.time_since_epoch().count() + (expiry.nanoseconds > 0 ? 1 : 0);
}

entity::entity(const detail::entity_info& declared, const table_layout& layout)
    : declared{declared}, type{declared.type()}, layout{layout} {
  const auto& primary = *std::ranges::find(declared.keys, index_id{}, &detail::key_info::index);
  keys_.reserve(declared.keys.size());
  keys_.emplace_back(layout, key_definition{type, primary, primary});
  for (const detail::key_info& key : declared.keys) {
    if (&key == &primary) continue;
    keys_.emplace_back(
        layout, key_definition{type, key, key.index.kind == index_kind::local ? primary : key});
  }
}

const entity_key& entity::get_key(index_id index) const {
  return *std::ranges::find(keys_, index, [](const entity_key& key) { return key.declared.index; });
}

field_set entity::get_immutable_fields() const {
  return get_primary_key().fields | make_field_set(declared.version) |
         make_field_set(declared.created_at.field) | make_field_set(declared.updated_at.field);
}

std::vector<const void*> entity::get_values(const detail::target& subject) const {
  if (subject.get_key_fields == nullptr) return get_values(subject.object);
  std::vector<const void*> values(type.fields.size());
  subject.get_key_fields(subject.object, values.data());
  return values;
}

std::vector<const void*> entity::get_values(const void* record) const {
  std::vector<const void*> values(type.fields.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    values[index] = codec::get_field_value(get_field(index), record).data;
  }
  return values;
}

item_key entity::encode_key(field_values values) const {
  const key_codec& primary = *get_primary_key().codec;
  return annotate_errors([&] {
    return item_key{primary.encode_partition_key(values), primary.encode_sort_key(values)};
  });
}

void entity::write_item(json::writer& out, const item_key& key, field_values values) const {
  const std::size_t start = out.begin_object().get_text().size() - 1;
  layout.write_key_members(out, key);
  for (std::size_t index = 0; index < values.size(); ++index) {
    codec::write_field(out, get_field(index), values[index], layout.dialect);
  }
  std::size_t copy_count = 1;
  for (const entity_key& index : get_secondary_keys()) {
    if (index.excludes_record(values)) continue;
    if (index.declared.index.kind == index_kind::global) {
      write_string_attribute(out, index.partition_attribute,
                             index.codec->encode_partition_key(values));
    } else {
      ++copy_count;
    }
    write_string_attribute(out, index.sort_attribute, index.codec->encode_sort_key(values));
  }
  if (const auto expiry = has_derived_ttl() ? get_expiry(values) : std::nullopt) {
    out.write_member(layout.ttl_attribute, json::object("N", json::quoted{compute_ttl(*expiry)}));
  }
  check_item_size(out.end_object().get_text().substr(start), copy_count);
}

json::document entity::encode_item(const item_key& key, field_values values) const {
  json::writer out;
  write_item(out, key, values);
  return json::document{out.get_text()};
}

void entity::decode_into(json::value item, void* record, const field_set& fields) const {
  // An item without a version is at 0, whatever the member's initial value.
  for (const std::size_t index : declared.version) {
    *static_cast<std::int64_t*>(get_field(index).get_address(record)) = 0;
  }
  try {
    codec::read_fields(type, record, item, layout.dialect, fields);
  } catch (const error& failure) {
    const item_key key = layout.read_key(item);
    throw item_decode_error{
        failure.code(),
        fmt::format("{} at {} {}, {} {}: {}", get_name(), layout.partition_attribute,
                    quote_excerpt(key.partition), layout.sort_attribute, quote_excerpt(key.sort),
                    failure.cause())};
  }
}

std::shared_ptr<void> entity::decode_record(json::value item, const field_set& fields) const {
  std::shared_ptr<void> record = type.create();
  decode_into(item, record.get(), fields);
  return record;
}

std::optional<instant> entity::get_expiry(field_values values) const {
  std::optional<instant> expiry;
  if (declared.expires.empty()) return expiry;
  const auto convert_value = [&](codec::typed_value stored) {
    if (stored.data == nullptr) return;
    if (stored.type.kind == codec::kind::time) {
      expiry = stored.as<instant>();
    } else {
      const double seconds = std::clamp(codec::to_decimal(stored).to_double(), -1e15, 1e15);
      expiry = {std::chrono::sys_seconds{std::chrono::seconds{static_cast<std::int64_t>(seconds)}}};
    }
  };
  codec::visit_stored_value(get_value(values, declared.expires.front()), convert_value);
  return expiry;
}

std::optional<instant> entity::get_expiry(json::value item) const {
  if (declared.expires.empty() || !item.find(get_field(declared.expires.front()).name)) {
    return std::nullopt;
  }
  return get_expiry(get_values(decode_record(item, make_field_set(declared.expires)).get()));
}

void entity::check_expiry(field_values values) const {
  const std::optional<instant> expiry = get_expiry(values);
  if (!expiry) return;
  const codec::typed_value value = get_value(values, declared.expires.front());
  const std::string_view name = get_field(declared.expires.front()).name;
  if (*expiry == instant{} && !codec::is_nullable(value.type)) {
    fail(errc::invalid_argument,
         "field {}: the expiry time is unset (zero), so the record would expire at once; set it, "
         "or make the field optional",
         name);
  }
  const codec::type_info& stored_type = codec::get_stored_type(value.type);
  if (!is_integer(stored_type.kind) || compute_ttl(*expiry) <= max_expiry_seconds) return;
  // The maximum of the type is a deliberate "never".
  const decimal number = codec::to_decimal(value);
  if (number == codec::get_integer_range(stored_type).max) return;
  fail(errc::invalid_argument,
       "field {}: the expiry time {} is after the year 9999; it must be in epoch seconds, not "
       "milliseconds",
       name, number.to_string());
}

bool entity::has_derived_ttl() const {
  return !declared.expires.empty() &&
         get_field(declared.expires.front()).name != layout.ttl_attribute;
}

std::int64_t entity::get_version(json::value item) const {
  if (declared.version.empty()) return 0;
  const codec::field_info& field = get_field(declared.version.front());
  if (!item.find(field.name)) return 0;
  const auto record = decode_record(item, make_field_set(declared.version));
  return codec::get_field_value(field, record.get()).as<std::int64_t>();
}

void entity::rethrow_with_name(const error& failure) const {
  if (dynamic_cast<const item_decode_error*>(&failure) != nullptr) throw;
  fail(failure.code(), "{}: {}", get_name(), failure.cause());
}

}  // namespace trestle::records
