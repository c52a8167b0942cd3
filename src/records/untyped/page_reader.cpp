#include "records/untyped/page_reader.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "json/writer.hpp"
#include "protocol/requests.hpp"
#include "records/admin/table_access.hpp"

namespace trestle::records {
namespace {

using protocol::operation;

/// The placeholders of one request, through which all of the caller's text travels.
class untyped_placeholders {
 public:
  std::string add_name(std::string_view attribute_name) {
    std::string placeholder = fmt::format("#n{}", count_++);
    names_.write_member(placeholder, attribute_name);
    return placeholder;
  }

  std::string add_value(const key_attribute& attribute, std::string_view text) {
    std::string placeholder = fmt::format(":v{}", count_++);
    values_.write_member(placeholder, json::object(get_type_tag(attribute.type), text));
    return placeholder;
  }

  void write_members(json::writer& out) const {
    if (!names_.is_empty()) {
      out.begin_object("ExpressionAttributeNames").write_fragment(names_.get_text()).end_object();
    }
    if (!values_.is_empty()) {
      out.begin_object("ExpressionAttributeValues").write_fragment(values_.get_text()).end_object();
    }
  }

 private:
  json::writer names_;
  json::writer values_;
  int count_ = 0;
};

bool has_sort_condition(const item_query& selection) {
  return selection.prefix || selection.from || selection.to;
}

void check_item_query(const key_schema& keys, const item_query& selection) {
  if (!selection.partition.empty() && selection.partition.size() != keys.partition.size()) {
    fail(errc::invalid_argument, "partition has {} values, and the key {} needs {}",
         selection.partition.size(), keys.to_string(), keys.partition.size());
  }
  if (has_sort_condition(selection) && keys.sort.empty()) {
    fail(errc::invalid_argument, "prefix, from and to need a sort key, and the key is only {}",
         keys.to_string());
  }
  if (selection.prefix && (selection.from || selection.to)) {
    fail(errc::invalid_argument, "prefix cannot be combined with from or to");
  }
  if (selection.descending && selection.partition.empty()) {
    fail(errc::invalid_argument, "descending needs a partition");
  }
}

std::string make_sort_condition(const key_attribute& attribute, const item_query& selection,
                                untyped_placeholders& placeholders) {
  const std::string name = placeholders.add_name(attribute.name);
  const auto add_value = [&](const std::string& text) {
    return placeholders.add_value(attribute, text);
  };
  if (selection.prefix) {
    return fmt::format("begins_with({}, {})", name, add_value(*selection.prefix));
  }
  const auto lower_bound = selection.from.transform(add_value);
  const auto upper_bound = selection.to.transform(add_value);
  if (lower_bound && upper_bound) {
    return fmt::format("{} BETWEEN {} AND {}", name, *lower_bound, *upper_bound);
  }
  return lower_bound ? fmt::format("{} >= {}", name, *lower_bound)
                     : fmt::format("{} <= {}", name, upper_bound.value_or(""));
}

void write_key_conditions(json::writer& out, const key_schema& keys, const item_query& selection) {
  untyped_placeholders placeholders;
  std::vector<std::string> conditions;
  for (const auto& [attribute, text] : std::views::zip(keys.partition, selection.partition)) {
    const std::string name = placeholders.add_name(attribute.name);
    conditions.push_back(fmt::format("{} = {}", name, placeholders.add_value(attribute, text)));
  }
  if (has_sort_condition(selection)) {
    conditions.push_back(make_sort_condition(keys.sort.front(), selection, placeholders));
  }
  if (conditions.empty()) return;
  out.write_member(
      std::string_view{selection.partition.empty() ? "FilterExpression" : "KeyConditionExpression"},
      fmt::to_string(fmt::join(conditions, " AND ")));
  placeholders.write_members(out);
}

/// A sequence of pages: a query, or one segment of a scan.
struct untyped_segment {
  json::writer request;
  /// The JSON of the previous page's LastEvaluatedKey; empty before the first and after the last.
  std::string start_key = {};
  ports::item_reply reply = {};
};

/// Fetches the next page of every segment in parallel, visits those pages, and repeats.
void read_untyped_segments(const ports::backend& backend, const protocol::table_client& table,
                           operation read_operation, std::vector<untyped_segment> segments,
                           const std::stop_token& stop, item_page_visitor visit) {
  protocol::batch_scheduler scheduler = make_batch_scheduler(backend, table.name, stop);
  while (!segments.empty()) {
    scheduler.run(segments.size(), [&](const ports::call_context& context, std::size_t index) {
      untyped_segment& segment = segments[index];
      json::writer request = segment.request;
      if (!segment.start_key.empty()) {
        request.write_member("ExclusiveStartKey", json::encoded{segment.start_key});
      }
      segment.reply = table.send(context, read_operation, std::move(request));
      return protocol::attempt_result::complete;
    });
    for (untyped_segment& segment : segments) {
      const json::document page =
          protocol::parse_reply(std::exchange(segment.reply, {}), table.name);
      if (!visit(page.root()["Items"])) return;
      const auto last_key = page.root().find("LastEvaluatedKey");
      segment.start_key = last_key ? last_key->text() : "";
    }
    std::erase_if(segments,
                  [](const untyped_segment& segment) { return segment.start_key.empty(); });
  }
}

}  // namespace

void query_pages(const ports::backend& backend, const protocol::table_client& table,
                 const index_schema* index, const key_schema& keys, const item_query& selection,
                 item_page_visitor visit) {
  check_item_query(keys, selection);
  if (selection.limit == 0) return;
  json::writer request = table.begin_request();
  write_key_conditions(request, keys, selection);
  if (index != nullptr) request.write_member("IndexName", index->name);
  if (index == nullptr || !index->is_global) request.write_member("ConsistentRead", true);
  if (selection.descending) request.write_member("ScanIndexForward", false);
  // Limit also counts the items that a filter rejects.
  const bool is_scan = selection.partition.empty();
  if (!(is_scan && has_sort_condition(selection)) && std::in_range<std::int32_t>(selection.limit)) {
    request.write_member("Limit", selection.limit);
  }
  read_untyped_segments(backend, table, is_scan ? operation::scan : operation::query,
                        {{std::move(request)}}, {}, visit);
}

void scan_pages(const ports::backend& backend, const protocol::table_client& table,
                const scan_options& settings, item_page_visitor visit) {
  json::writer request = table.begin_request();
  request.write_member("ConsistentRead", true);
  if (!settings.attributes.empty()) {
    untyped_placeholders placeholders;
    std::vector<std::string> paths;
    for (const std::string& name : std::ranges::to<std::set>(settings.attributes)) {
      paths.push_back(placeholders.add_name(name));
    }
    request.write_member("ProjectionExpression", fmt::to_string(fmt::join(paths, ",")));
    placeholders.write_members(request);
  }
  // Each segment holds a page in memory, and a SQL server reads fastest in one pass, so only a
  // service with high concurrency gets several.
  constexpr std::size_t concurrency_per_segment = 8;
  constexpr std::size_t max_segment_count = 8;
  const std::size_t segment_count = std::clamp(
      backend.items->get_concurrency() / concurrency_per_segment, 1UZ, max_segment_count);
  std::vector<untyped_segment> segments(segment_count, {request});
  for (std::size_t index = 0; segment_count > 1 && index < segment_count; ++index) {
    segments[index].request.write_members("Segment", index, "TotalSegments", segment_count);
  }
  read_untyped_segments(backend, table, operation::scan, std::move(segments), settings.stop, visit);
}

}  // namespace trestle::records
