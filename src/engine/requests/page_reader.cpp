#include "engine/requests/page_reader.hpp"

#include <algorithm>
#include <set>

#include "engine/items/key_checks.hpp"
#include "protocol/expressions/value_json.hpp"

namespace trestle::engine {
namespace {

[[noreturn]] void refuse_start_key(const refusal& cause) {
  refuse("The provided starting key is invalid: {}", cause.get_message());
}

void check_select(const page_request& request) {
  const std::string_view select = request.select;
  if (select == "SPECIFIC_ATTRIBUTES" && !request.expressions.projection) {
    refuse("Must specify the AttributesToGet or ProjectionExpression when choosing to get {}",
           select);
  }
  if (!select.empty() && select != "SPECIFIC_ATTRIBUTES" && request.expressions.projection) {
    refuse("Cannot specify the ProjectionExpression when choosing to get {}",
           select == "COUNT" ? "only the Count" : select);
  }
  if (select == "ALL_PROJECTED_ATTRIBUTES" && request.index.empty()) {
    refuse("{} can be used only when Querying using an IndexName", select);
  }
}

}  // namespace

page_request::page_request(parameter_reader& parameters, bool is_query_request)
    : is_query{is_query_request},
      table{parameters.take_table_name()},
      index{parameters.take_resource_name("IndexName")},
      select{parameters.take_enum("Select", {"SPECIFIC_ATTRIBUTES", "COUNT", "ALL_ATTRIBUTES",
                                             "ALL_PROJECTED_ATTRIBUTES"})},
      limit{static_cast<std::size_t>(
          parameters.take_integer("Limit", 1).value_or(parameter_reader::unbounded))},
      is_consistent{parameters.take_boolean("ConsistentRead").value_or(false)},
      meter{parameters, request_scope::single} {
  const auto start_json = parameters.take_member("ExclusiveStartKey");
  expressions =
      is_query
          ? expression_set{parameters,
                           {"FilterExpression", "ProjectionExpression", "KeyConditionExpression"}}
          : expression_set{parameters, {"FilterExpression", "ProjectionExpression"}};
  check_select(*this);
  try {
    if (start_json) start = expressions::read_item(*start_json);
  } catch (const refusal& refused) {
    refuse_start_key(refused);
  }
}

page_reader::page_reader(const page_request& request, request_context& context)
    : request_{request},
      context_{context},
      table_{context.get_table(request.table)},
      meter_{request.meter} {
  if (!request.index.empty()) select_index();
}

void page_reader::select_index() {
  const std::string_view name = request_.index;
  index_ = table_->find_index(name);
  if (index_ == nullptr) refuse("The table does not have the specified index: {}", name);
  if (index_->fill_from) refuse("Cannot read from backfilling global secondary index: {}", name);
  const bool is_global = index_->get_role() == index_role::global;
  if (is_global && request_.is_consistent) {
    refuse("Consistent reads are not supported on global secondary indexes");
  }
  is_partial_index_ = index_->projection != projection_type::all;
  if (!is_partial_index_) return;

  const expression_set& expressions = request_.expressions;
  const std::string missing_from_projection =
      expressions.projection ? list_unprojected_attributes(*expressions.projection) : "";
  fetches_from_table_ = request_.select == "ALL_ATTRIBUTES" || !missing_from_projection.empty();
  if (is_global && !missing_from_projection.empty()) {
    refuse_parameter("Global secondary index {} does not project [{}]", name,
                     missing_from_projection);
  }
  if (is_global && fetches_from_table_) {
    refuse_parameter(
        "Select type ALL_ATTRIBUTES is not supported for global secondary index {} because its "
        "projection type is not ALL",
        name);
  }
  const std::string missing_from_filter =
      expressions.condition ? list_unprojected_attributes(*expressions.condition) : "";
  if (missing_from_filter.empty()) return;
  if (request_.is_query) {
    refuse_parameter("Secondary index {} does not project one or more filter attributes: [{}]",
                     name, missing_from_filter);
  }
  fetches_from_table_ = !is_global;
}

std::string page_reader::list_unprojected_attributes(const expressions::expression& source) const {
  std::set<std::string_view> missing;
  for (const expressions::path& item_path : source.get_paths()) {
    if (!table_->is_projected(*index_, item_path.front().name))
      missing.insert(item_path.front().name);
  }
  std::string names;
  for (const std::string_view name : missing) append_list_entry(names, name);
  return names;
}

bool page_reader::is_key(std::string_view name) const {
  return has_key_attribute(table_->schema.keys, name) ||
         has_key_attribute(get_key_encoder().get_keys(), name);
}

std::optional<std::string> page_reader::encode_start_key() const {
  if (!request_.start) return std::nullopt;
  std::vector<key_attribute> parts = table_->get_key_attributes();
  std::erase_if(parts, [&](const key_attribute& part) { return !is_key(part.name); });
  const value& start = *request_.start;
  const bool has_key_names =
      start.members.size() == parts.size() &&
      std::ranges::all_of(parts, [&](const key_attribute& part) { return start.find(part.name); });
  if (!has_key_names && (request_.is_query || index_ != nullptr)) {
    refuse("The provided starting key is invalid");
  }
  try {
    if (!has_key_names) refuse_key();
    for (const key_schema* const keys : {&table_->schema.keys, &get_key_encoder().get_keys()}) {
      check_key_types(*keys, start);
      for (const key_attribute& part : get_key_parts(*keys)) {
        check_key_length(*keys, part.name, *start.find(part.name));
      }
    }
  } catch (const refusal& refused) {
    refuse_start_key(refused);
  }
  return get_key_encoder().encode_key(*request_.start);
}

bool page_reader::add_row(const ports::item_row& row) {
  constexpr std::size_t max_page_size = std::size_t{1} << 20;
  ++scanned_count_;
  page_size_ += is_partial_index_ ? add_projected_row(row) : row.size;
  if (!is_partial_index_ && apply_filter(row.json))
    request_.expressions.write_projected(out_, row.json);
  if (scanned_count_ < request_.limit && page_size_ < max_page_size) return true;
  last_key_ = parse_stored_item(row.json, [&](std::string_view name) { return is_key(name); });
  return false;
}

std::size_t page_reader::add_projected_row(const ports::item_row& row) {
  const value entry = parse_stored_item(
      row.json, [&](std::string_view name) { return table_->is_projected(*index_, name); });
  if (fetches_from_table_) meter_.add_read(*table_, row.size, request_.is_consistent);
  if (apply_filter(row.json)) {
    if (request_.expressions.projection || request_.select == "ALL_ATTRIBUTES") {
      request_.expressions.write_projected(out_, row.json);
    } else {
      write_item(out_, entry);
    }
  }
  return fetches_from_table_ ? row.size : get_item_size(entry);
}

bool page_reader::apply_filter(std::string_view json) {
  if (const auto& filter = request_.expressions.condition) {
    const auto is_filtered = [&](std::string_view name) {
      return filter->references_attribute(name) &&
             (!is_partial_index_ || fetches_from_table_ || table_->is_projected(*index_, name));
    };
    if (!filter->is_satisfied_by(parse_stored_item(json, is_filtered))) return false;
  }
  ++matched_count_;
  return request_.select != "COUNT";
}

ports::item_reply page_reader::read_page(ports::row_range range,
                                         const std::optional<std::string>& start,
                                         bool is_descending) {
  constexpr std::size_t typical_page_size = std::size_t{32} * 1024;
  if (start) (is_descending ? range.until : range.from) = is_descending ? *start : *start + '\0';
  const bool returns_items = request_.select != "COUNT";
  out_.begin_object();
  if (returns_items) out_.begin_array("Items").reserve_capacity(typical_page_size);
  context_.get_rows().scan_items(range, is_descending, request_.limit,
                                 [&](const ports::item_row& row) { return add_row(row); });
  if (scanned_count_ > 0) context_.mark_row_found();
  if (returns_items) out_.end_array();
  out_.write_members("Count", matched_count_, "ScannedCount", scanned_count_);
  if (last_key_) write_item(out_.write_name("LastEvaluatedKey"), *last_key_);
  meter_.add_read(*table_, page_size_, request_.is_consistent, index_);
  meter_.write_consumed_capacity(out_);
  return finish_reply(out_);
}

}  // namespace trestle::engine
