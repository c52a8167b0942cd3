#include "records/reading/read_plan.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "core/fail.hpp"
#include "records/expression/condition_text.hpp"
#include "records/reading/projection.hpp"

namespace trestle::records {

read_plan::read_plan(call_context context, detail::table_ptr table, detail::selection criteria,
                     purpose use)
    : context_{std::move(context)},
      table_{std::move(table)},
      criteria_{std::move(criteria)},
      names_{table_->layout.dialect},
      common_request_{table_->begin_request()} {
  for (const std::size_t index : criteria_.entities) {
    types_.push_back(&table_->entities[index]);
    keys_.push_back(&types_.back()->get_key(criteria_.index));
  }
  const entity& first_type = *types_.front();
  const bool uses_index = criteria_.index != index_id{};
  std::string filter;
  first_type.annotate_errors([&] {
    if (criteria_.is_scan) {
      plan_scan();
    } else {
      plan_query(use);
    }
    // The service must not count what `match_item` would exclude.
    if (criteria_.is_scan || (use == purpose::count && is_exact() && uses_index)) {
      filter = make_type_filter();
    }
    if (criteria_.filter) {
      add_to_list(filter, " AND ",
                  format_condition(first_type, *criteria_.filter, condition_use::filter, names_));
    }
  });
  json::writer filter_placeholders;
  names_.write_members(filter_placeholders);
  filter_identity_ = filter;
  if (!filter_placeholders.is_empty()) {
    add_to_list(filter_identity_, ",", filter_placeholders.get_text());
  }

  if (uses_index) {
    common_request_.write_member("IndexName", table_->layout.get_index_name(criteria_.index));
  }
  if (criteria_.consistent) common_request_.write_member("ConsistentRead", true);
  if (criteria_.descending) common_request_.write_member("ScanIndexForward", false);
  write_expression(common_request_, "FilterExpression", filter);
  if (use == purpose::count && is_exact()) {
    common_request_.write_member("Select", "COUNT");
  } else if (use == purpose::count || criteria_.projection) {
    if (use == purpose::rows) fields_ = find_fields(first_type, *criteria_.projection);
    write_expression(common_request_, "ProjectionExpression",
                     format_projection(types_, fields_, criteria_.index, names_));
  } else {
    fields_ = all_fields;
  }
}

void read_plan::plan_scan() {
  constexpr std::size_t max_segment_count = 4096;
  if (criteria_.segments == 0 || criteria_.segments > max_segment_count ||
      get_first_stream() >= criteria_.segments) {
    fail(errc::invalid_argument,
         "a scan has from 1 to {} segments, numbered from 0; got segment {} of {}",
         max_segment_count, get_first_stream(), criteria_.segments);
  }
  end_stream_ = criteria_.only_segment ? get_first_stream() + 1 : criteria_.segments;
  position_attributes_ = {keys_.front()->sort_attribute, keys_.front()->partition_attribute};
}

std::string read_plan::make_type_filter() {
  const std::string_view attribute = table_->layout.sort_attribute;
  std::string filter;
  for (const entity* type : types_) {
    const entity_key& key = type->get_primary_key();
    const std::string prefix = names_.add_string(key.codec->get_sort_key_prefix());
    add_to_list(filter, " OR ",
                key.declared.range.empty() ? fmt::format("{} = {}", attribute, prefix)
                                           : fmt::format("begins_with({}, {})", attribute, prefix));
  }
  return '(' + filter + ')';
}

void read_plan::plan_query(purpose use) {
  const entity_key& key = *keys_.front();
  first_partition_key_ = encode_partition_key(key, 0);
  range_ = keys_.size() == 1 ? key.codec->make_range(criteria_) : key.codec->make_type_range();
  for (const entity_key* other : std::span{keys_}.subspan(1)) {
    if (other->partition_source.shards != key.partition_source.shards ||
        encode_partition_key(*other, 0) != first_partition_key_) {
      fail(errc::invalid_argument,
           "it is not in the same partitions as {}; types in one query need shards of one count "
           "and name",
           other->declared.prefix);
    }
    const sort_range other_range = other->codec->make_type_range();
    range_.low = std::min(range_.low, other_range.low);
    range_.high = std::max(range_.high, other_range.high);
  }
  const std::size_t shard_count = std::max<std::size_t>(key.partition_source.shards, 1);
  end_stream_ = range_.is_empty() ? 0 : shard_count;

  const bool is_ordered = shard_count == 1 || criteria_.merged || criteria_.descending;
  if (use == purpose::rows && is_ordered && !criteria_.any_order) {
    const std::size_t fixed_count = criteria_.key.size() - key.partition_source.partition.size();
    for (const entity_key* ordered : keys_) {
      require_value_order(*ordered->codec, ordered->type,
                          ordered->declared.range.subspan(fixed_count),
                          "call any_order() to read in the order of their text");
    }
  }
  position_attributes_ = {key.sort_attribute};
  if (criteria_.index != index_id{}) {
    position_attributes_.emplace_back(table_->layout.sort_attribute);
  }
  if (criteria_.index.kind == index_kind::global) {
    position_attributes_.emplace_back(table_->layout.partition_attribute);
  }
}

std::string read_plan::encode_partition_key(const entity_key& key, std::size_t stream) const {
  return key.codec->encode_partition_key(
      std::span{criteria_.key}.first(key.partition_source.partition.size()),
      static_cast<std::uint32_t>(stream));
}

std::string read_plan::get_partition_key(std::size_t stream) const {
  if (stream == 0) return first_partition_key_;
  return types_.front()->annotate_errors(
      [&] { return encode_partition_key(*keys_.front(), stream); });
}

bool read_plan::is_merged() const {
  return !criteria_.is_scan && end_stream_ > 1 && (criteria_.merged || criteria_.descending);
}

bool read_plan::is_exact() const {
  const auto can_expire = [](const entity* type) { return !type->declared.expires.empty(); };
  return (criteria_.is_scan || range_.is_exact) && std::ranges::none_of(types_, can_expire) &&
         !criteria_.limit && !criteria_.cursor;
}

json::writer read_plan::make_request(std::size_t stream, const key_position& start,
                                     std::optional<std::size_t> limit,
                                     std::string_view from_sort_key) const {
  json::writer body = common_request_;
  placeholders names = names_;
  std::string partition_key;
  if (!criteria_.is_scan) {
    partition_key = get_partition_key(stream);
    std::string_view low = range_.low;
    std::string_view high = range_.high;
    if (!from_sort_key.empty()) (criteria_.descending ? high : low) = from_sort_key;
    const std::string partition_value = names.add_string(partition_key);
    const std::string low_value = names.add_string(low);
    body.write_member(
        "KeyConditionExpression",
        fmt::format("{} = {} AND {} BETWEEN {} AND {}", get_partition_attribute(), partition_value,
                    position_attributes_.front(), low_value, names.add_string(high)));
  } else if (criteria_.segments > 1) {
    body.write_members("Segment", stream, "TotalSegments", criteria_.segments);
  }
  names.write_members(body);
  body.write_member("Limit", limit);
  if (!start.empty()) {
    body.begin_object("ExclusiveStartKey");
    if (!criteria_.is_scan) write_string_attribute(body, get_partition_attribute(), partition_key);
    for (std::size_t index = 0; index < start.size(); ++index) {
      write_string_attribute(body, position_attributes_[index], start[index]);
    }
    body.end_object();
  }
  return body;
}

ports::item_reply read_plan::fetch_page(std::size_t stream, const key_position& start,
                                        std::optional<std::size_t> limit,
                                        std::string_view from_sort_key) const {
  json::writer body = make_request(stream, start, limit, from_sort_key);
  return table_->send_request(context_, criteria_.is_scan ? operation::scan : operation::query,
                              body, true);
}

std::optional<std::size_t> read_plan::match_item(json::value item) const {
  // Another type may use the same prefix on this index, so only the primary key gives the type.
  const std::string_view sort_key = get_string_attribute(item, table_->layout.sort_attribute);
  const auto type = std::ranges::find_if(types_, [&](const entity* candidate) {
    return candidate->get_primary_key().codec->matches_item(sort_key);
  });
  if (type == types_.end() || table_->has_expired(**type, item)) return std::nullopt;
  const std::string& prefix = range_.required_prefix;
  if (!prefix.empty() &&
      !get_string_attribute(item, position_attributes_.front()).starts_with(prefix)) {
    return std::nullopt;
  }
  return type - types_.begin();
}

key_position read_plan::get_position(json::value item) const {
  key_position position;
  position.reserve(position_attributes_.size());
  for (const std::string& attribute : position_attributes_) {
    position.emplace_back(get_string_attribute(item, attribute));
  }
  return position;
}

std::string read_plan::get_identity() const {
  std::string text = fmt::format(
      "{}\n{}\n{} {} {} {}\n{}\n{}\n{}\n{}", table_->name, position_attributes_.front(),
      get_first_stream(), criteria_.is_scan ? criteria_.segments : 0, criteria_.descending,
      is_merged(), end_stream_ > 0 && !criteria_.is_scan ? get_partition_key(end_stream_ - 1) : "",
      range_.low, range_.high, filter_identity_);
  for (const entity* type : types_) text.append("\n").append(type->get_name());
  return text;
}

}  // namespace trestle::records
