#include "records/keys/delimited_key_codec.hpp"

#include <murmurhash.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "core/fail.hpp"

namespace trestle::records {
namespace {

/// The Java library's shard function, which both layouts share.
std::uint32_t compute_shard(std::string_view text, std::uint32_t shard_count) {
  std::uint32_t hash = 0;
  lmmh_x86_32(text.data(), static_cast<unsigned>(text.size()), 0, &hash);
  return static_cast<std::uint32_t>(std::abs(std::int64_t{static_cast<std::int32_t>(hash)}) %
                                    shard_count);
}

/// A string that sorts after every key that starts with `prefix`, and before all later keys.
std::string make_prefix_successor(std::string prefix) {
  if (static_cast<unsigned char>(prefix.back()) < 0x7f) {
    ++prefix.back();
    return prefix;
  }
  constexpr std::string_view max_character = "\xf4\x8f\xbf\xbf";
  while (prefix.size() + max_character.size() <= max_sort_key_size) prefix += max_character;
  prefix.resize(std::max(prefix.size(), max_sort_key_size), '\x7f');
  return prefix;
}

std::string drop_last_bytes(std::string text, std::size_t count) {
  text.resize(text.size() - count);
  return text;
}

}  // namespace

delimited_key_codec::delimited_key_codec(const key_definition& key, std::string sort_prefix,
                                         std::string shard_label)
    : key_{key}, sort_prefix_{std::move(sort_prefix)}, shard_label_{std::move(shard_label)} {}

void delimited_key_codec::append_field(std::string& out, std::size_t field,
                                       codec::typed_value value) const {
  codec::annotate_errors(
      errc::invalid_argument, [&] { return key_.type.fields[field].name; },
      [&] { append_part(out, value); });
}

void delimited_key_codec::append_fields(std::string& out, field_list fields,
                                        field_values values) const {
  for (const std::size_t field : fields) {
    append_field(out, field, {key_.type.fields[field].type(), values[field]});
  }
}

void delimited_key_codec::append_fields(std::string& out, field_list fields,
                                        std::span<const detail::operand> values) const {
  for (std::size_t index = 0; index < values.size(); ++index) {
    append_field(out, fields[index], codec::get_typed_value(values[index]));
  }
}

void delimited_key_codec::finish_key(std::string& parts) const {
  if (!has_terminator()) parts.pop_back();
}

std::string delimited_key_codec::encode_partition_key(field_values values) const {
  const detail::key_info& source = key_.partition_source;
  std::uint32_t shard = 0;
  if (source.shards > 0) {
    std::string shard_text;
    append_fields(shard_text, source.shard, values);
    finish_key(shard_text);
    shard = compute_shard(shard_text, source.shards);
  }
  std::string parts;
  append_fields(parts, source.partition, values);
  return finish_partition_key(std::move(parts), shard);
}

std::string delimited_key_codec::encode_partition_key(std::span<const detail::operand> parts,
                                                      std::uint32_t shard) const {
  std::string text;
  append_fields(text, key_.partition_source.partition, parts);
  return finish_partition_key(std::move(text), shard);
}

std::string delimited_key_codec::finish_partition_key(std::string parts,
                                                      std::uint32_t shard) const {
  if (key_.partition_source.shards > 0) {
    parts.append(shard_label_).append(1, '-').append(std::to_string(shard));
  } else {
    finish_key(parts);
  }
  check_key_size(parts, max_partition_key_size, key_.partition_source.partition);
  return parts;
}

std::string delimited_key_codec::encode_sort_key(field_values values) const {
  std::string text = sort_prefix_;
  append_fields(text, key_.declared.range, values);
  finish_key(text);
  check_key_size(text, max_sort_key_size, key_.declared.range);
  return text;
}

void delimited_key_codec::check_key_size(std::string_view text, std::size_t max_size,
                                         field_list fields) const {
  if (text.size() <= max_size) return;
  std::string names;
  for (const std::size_t field : fields) {
    names.append(names.empty() ? "" : ", ").append(key_.type.fields[field].name);
  }
  fail(errc::invalid_argument, "field {}: the key {} would be {} bytes long, and the limit is {}",
       names, key_.declared.prefix, text.size(), max_size);
}

/// A bound may start with enums only if the range cannot leave the given values of those enums.
void delimited_key_codec::check_bounds(const detail::selection& criteria,
                                       field_list open_fields) const {
  std::size_t unordered_count = 0;
  for (const auto* bound : {&criteria.lower, &criteria.upper}) {
    if (!*bound) continue;
    require_value_order(*this, key_.type, open_fields.first((*bound)->parts.size()),
                        "use where() in place of a bound");
    unordered_count = std::max(unordered_count, (*bound)->unordered_part_count);
  }
  if (unordered_count == 0) return;
  const auto encode_leading_parts = [&](const std::optional<detail::key_bound>& bound) {
    std::string text;
    if (bound && bound->parts.size() >= unordered_count) {
      append_fields(text, open_fields, std::span{bound->parts}.first(unordered_count));
    }
    return text;
  };
  if (encode_leading_parts(criteria.lower) == encode_leading_parts(criteria.upper)) return;
  fail(errc::invalid_argument,
       "field {}: a range cannot span values of an enum, because its keys sort by name; pass the "
       "value to query(), and bound the next field",
       key_.type.fields[open_fields[unordered_count - 1]].name);
}

sort_range delimited_key_codec::make_range(const detail::selection& criteria) const {
  const field_list range_fields = key_.declared.range;
  const auto fixed_parts = std::span{criteria.key}.subspan(key_.partition_source.partition.size());
  const field_list open_fields = range_fields.subspan(fixed_parts.size());
  std::string fixed_text = sort_prefix_;
  append_fields(fixed_text, range_fields, fixed_parts);

  std::string prefix = fixed_text;
  if (open_fields.empty()) {
    finish_key(prefix);
  } else if (criteria.prefix) {
    append_string_prefix(prefix, *criteria.prefix);
  }
  sort_range range{.low = prefix,
                   .high = open_fields.empty() ? prefix : make_prefix_successor(prefix),
                   .is_exact = has_terminator()};
  if (!range.is_exact) range.required_prefix = std::move(prefix);

  check_bounds(criteria, open_fields);
  const auto encode_bound = [&](const detail::key_bound& bound) {
    std::string text = fixed_text;
    append_fields(text, open_fields, bound.parts);
    return text;
  };
  if (const auto& lower = criteria.lower) {
    range.low = std::max(range.low, lower->inclusive ? drop_last_bytes(encode_bound(*lower), 1)
                                                     : make_prefix_successor(encode_bound(*lower)));
  }
  if (const auto& upper = criteria.upper) {
    // Where keys have no terminator, the bound without its separator is itself a key.
    range.high = std::min(range.high, upper->inclusive ? make_prefix_successor(encode_bound(*upper))
                                                       : drop_last_bytes(encode_bound(*upper),
                                                                         has_terminator() ? 1 : 2));
  }
  check_key_size(range.low, max_sort_key_size, range_fields);
  check_key_size(range.high, max_sort_key_size, range_fields);
  return range;
}

sort_range delimited_key_codec::make_type_range() const {
  return {drop_last_bytes(sort_prefix_, 1), make_prefix_successor(sort_prefix_)};
}

std::string delimited_key_codec::get_sort_key_prefix() const {
  std::string prefix = sort_prefix_;
  if (key_.declared.range.empty()) finish_key(prefix);
  return prefix;
}

bool delimited_key_codec::matches_item(std::string_view sort_key) const {
  const std::string_view prefix = sort_prefix_;
  return sort_key.starts_with(prefix) ||
         (!has_terminator() && sort_key == prefix.substr(0, prefix.size() - 1));
}

}  // namespace trestle::records
