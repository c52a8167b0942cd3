#include "engine/requests/parameter_reader.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "engine/expression_types.hpp"

namespace trestle::engine {
namespace {

bool is_name_character(char next) {
  return (next >= 'a' && next <= 'z') || (next >= 'A' && next <= 'Z') ||
         (next >= '0' && next <= '9') || next == '_' || next == '.' || next == '-';
}

bool is_legacy(std::string_view name) {
  constexpr auto legacy =
      std::to_array<std::string_view>({"AttributesToGet", "AttributeUpdates", "ConditionalOperator",
                                       "Expected", "KeyConditions", "QueryFilter", "ScanFilter"});
  return std::ranges::contains(legacy, name);
}

std::string to_lower_camel_case(std::string_view name) {
  std::string text{name};
  if (!text.empty() && text[0] >= 'A' && text[0] <= 'Z') text[0] += 'a' - 'A';
  return text;
}

/// As DynamoDB prints objects of a `type` whose members are strings. Other lists are elided.
std::string format_list(const std::vector<json::value>& elements, std::string_view type) {
  constexpr std::size_t max_formatted_count = 100;
  if (!elements.empty() && (type.empty() || elements.size() > max_formatted_count)) return "[...]";
  std::string result;
  for (const json::value element : elements) {
    std::string fields;
    for (const auto [name, content] : element.members()) {
      if (content.type() != json::value::kind::string) continue;
      append_list_entry(fields, fmt::format("{}={}", to_lower_camel_case(name), content.string()));
    }
    append_list_entry(result, fmt::format("{}({})", type, fields));
  }
  return '[' + result + ']';
}

/// DynamoDB parameters that the engine does not support. Members unknown to DynamoDB too are
/// ignored.
bool is_unsupported(std::string_view name) {
  constexpr auto unsupported = std::to_array<std::string_view>(
      {"GlobalTableSettingsReplicationMode", "GlobalTableSourceArn", "GlobalTableWitnessUpdates",
       "MultiRegionConsistency", "ReplicaUpdates", "ResourcePolicy", "WarmThroughput"});
  return is_legacy(name) || std::ranges::contains(unsupported, name);
}

}  // namespace

parameter_reader::parameter_reader(json::value object, std::string location)
    : location_{std::move(location)} {
  constexpr std::size_t typical_count = 12;
  members_.reserve(typical_count);
  for (const auto [name, content] : object.members()) {
    if (content.type() != json::value::kind::null) members_.push_back({name, content});
  }
}

bool parameter_reader::has_member(std::string_view name) const {
  return std::ranges::contains(members_, name, &member::name);
}

std::string_view parameter_reader::require_member(std::string_view name) {
  if (!has_member(name)) add_violation(name, std::nullopt, "Member must not be null");
  return name;
}

std::optional<json::value> parameter_reader::take_member(std::string_view name) {
  std::optional<json::value> found;
  for (member& element : members_) {
    if (element.name != name) continue;
    element.is_taken = true;
    found = element.content;
  }
  return found;
}

std::optional<bool> parameter_reader::take_boolean(std::string_view name) {
  const auto found = take_member(name);
  return found ? std::optional{found->boolean()} : std::nullopt;
}

std::optional<std::int64_t> parameter_reader::take_integer(std::string_view name,
                                                           std::int64_t minimum,
                                                           std::int64_t maximum) {
  const auto found = take_member(name);
  if (!found) return std::nullopt;
  const std::int64_t number = found->integer();
  if (number < minimum || number > maximum) {
    add_violation(
        name, std::to_string(number),
        fmt::format("Member must have value {} than or equal to {}",
                    number < minimum ? "greater" : "less", number < minimum ? minimum : maximum));
  }
  return number;
}

void parameter_reader::check_length(std::string_view name, std::string_view value_text,
                                    std::size_t length, std::int64_t minimum,
                                    std::int64_t maximum) {
  const bool is_too_short = std::cmp_less(length, minimum);
  if (!is_too_short && std::cmp_less_equal(length, maximum)) return;
  add_violation(name, value_text,
                fmt::format("Member must have length {} than or equal to {}",
                            is_too_short ? "greater" : "less", is_too_short ? minimum : maximum));
}

std::string_view parameter_reader::take_string(std::string_view name, std::int64_t minimum,
                                               std::int64_t maximum) {
  const auto found = take_member(name);
  if (!found) return "";
  check_length(name, found->string(), found->string().size(), minimum, maximum);
  return found->string();
}

std::string_view parameter_reader::take_enum(std::string_view name,
                                             std::initializer_list<std::string_view> allowed) {
  const auto found = take_member(name);
  if (!found) return "";
  if (!std::ranges::contains(allowed, found->string())) {
    std::string allowed_names;
    for (const std::string_view element : allowed) append_list_entry(allowed_names, element);
    add_violation(name, found->string(),
                  fmt::format("Member must satisfy enum value set: [{}]", allowed_names));
  }
  return found->string();
}

void parameter_reader::check_resource(std::string_view name, std::string_view resource_name) {
  constexpr std::int64_t max_resource_name_size = 255;
  if (resource_name.empty() || !std::ranges::all_of(resource_name, is_name_character)) {
    add_violation(name, resource_name,
                  "Member must satisfy regular expression pattern: [a-zA-Z0-9_.-]+");
  }
  check_length(name, resource_name, resource_name.size(), 3, max_resource_name_size);
}

std::string_view parameter_reader::take_resource_name(std::string_view name) {
  const auto found = take_member(name);
  if (!found) return "";
  check_resource(name, found->string());
  return found->string();
}

std::string_view parameter_reader::take_table_name() {
  const auto found = take_member("TableName");
  return take_table_name("TableName", found ? std::optional{found->string()} : std::nullopt);
}

std::string_view parameter_reader::take_table_name(std::string_view parameter,
                                                   std::optional<std::string_view> resource_name) {
  constexpr std::string_view marker = ":table/";
  const std::vector<std::string> previous_violations = std::exchange(violations_, {});
  if (!resource_name) {
    add_violation(parameter, std::nullopt, "Member must not be null");
  } else if (resource_name->empty()) {
    check_length(parameter, "", 0, 1, unbounded);
  } else {
    if (resource_name->starts_with("arn:") && resource_name->contains(marker)) {
      resource_name->remove_prefix(resource_name->find(marker) + marker.size());
    }
    check_resource(parameter, *resource_name);
  }
  refuse_violations();
  violations_ = previous_violations;
  return *resource_name;
}

std::optional<parameter_reader> parameter_reader::take_object(std::string_view name) {
  const auto found = take_member(name);
  if (!found) return std::nullopt;
  return parameter_reader{*found, format_location(name) + '.'};
}

std::vector<json::value> parameter_reader::take_list(std::string_view name, std::int64_t minimum,
                                                     std::int64_t maximum,
                                                     std::string_view element_type) {
  std::vector<json::value> elements;
  if (const auto found = take_member(name)) {
    for (const json::value element : found->elements()) elements.push_back(element);
    if (std::cmp_less(elements.size(), minimum) || std::cmp_greater(elements.size(), maximum)) {
      check_length(name, format_list(elements, element_type), elements.size(), minimum, maximum);
      elements.clear();
    }
  }
  return elements;
}

std::vector<parameter_reader> parameter_reader::take_objects(std::string_view name,
                                                             std::int64_t minimum,
                                                             std::int64_t maximum,
                                                             std::string_view element_type) {
  std::vector<parameter_reader> result;
  for (const json::value element : take_list(name, minimum, maximum, element_type)) {
    result.emplace_back(element,
                        fmt::format("{}.{}.member.", format_location(name), result.size() + 1));
  }
  return result;
}

std::string parameter_reader::format_location(std::string_view name) const {
  return location_ + to_lower_camel_case(name);
}

void parameter_reader::add_violation(std::string_view name,
                                     std::optional<std::string_view> value_text,
                                     std::string_view constraint) {
  violations_.push_back(fmt::format("Value {} at '{}' failed to satisfy constraint: {}",
                                    value_text ? fmt::format("'{}'", *value_text) : "null",
                                    format_location(name), constraint));
}

void parameter_reader::finish_nested(parameter_reader& nested) {
  std::ranges::move(std::exchange(nested.violations_, {}), std::back_inserter(violations_));
  nested.finish();
}

void parameter_reader::refuse_violations() const {
  if (violations_.empty()) return;
  std::string result;
  for (const std::string& element : violations_)
    result.append(result.empty() ? "" : "; ").append(element);
  refuse("{} validation error{} detected: {}", violations_.size(),
         violations_.size() > 1 ? "s" : "", result);
}

void parameter_reader::refuse_untaken(std::string_view name) const {
  std::string legacy;
  std::string expression_names;
  for (const member& element : members_) {
    if (is_legacy(element.name)) append_list_entry(legacy, element.name);
    if (element.name.ends_with("Expression")) append_list_entry(expression_names, element.name);
  }
  if (!is_legacy(name)) refuse("The parameter {} is not supported", name);
  if (expression_names.empty())
    refuse("The legacy parameter {} is not supported; use an expression", name);
  refuse(
      "Can not use both expression and non-expression parameters in the same request: "
      "Non-expression parameters: {{{}}} Expression parameters: {{{}}}",
      legacy, expression_names);
}

void parameter_reader::finish() const {
  refuse_violations();
  for (const member& element : members_) {
    if (!element.is_taken && is_unsupported(element.name)) refuse_untaken(element.name);
  }
}

}  // namespace trestle::engine
