#include "records/expression/placeholders.hpp"

#include <algorithm>

#include "codec/attribute_writer.hpp"
#include "core/fail.hpp"
#include "protocol/expressions/preview.hpp"

namespace trestle::records {
namespace {

template <class Entries>
const auto& find_definition(const Entries& entries, std::string_view placeholder) {
  const auto found = std::ranges::find(entries, placeholder, &Entries::value_type::first);
  if (found == entries.end()) {
    fail(errc::invalid_argument, "the raw expression uses {}, which is not in its names or values",
         quote_excerpt(placeholder));
  }
  return found->second;
}

}  // namespace

std::string placeholders::add_name(std::string_view attribute) {
  auto found = std::ranges::find(names_, attribute);
  if (found == names_.end()) found = names_.emplace(found, attribute);
  return '#' + std::to_string(found - names_.begin());
}

std::string placeholders::begin_value() {
  std::string placeholder = ':' + std::to_string(value_count_++);
  values_.write_name(placeholder);
  return placeholder;
}

std::string placeholders::add_value(codec::typed_value value) {
  std::string placeholder = begin_value();
  codec::write_attribute(values_, value, dialect_);
  return placeholder;
}

std::string placeholders::add_encoded(std::string_view attribute) {
  std::string placeholder = begin_value();
  values_.write_value(json::encoded{attribute});
  return placeholder;
}

std::string placeholders::add_string(std::string_view text) {
  std::string placeholder = begin_value();
  values_.write_value(json::object("S", text));
  return placeholder;
}

std::string placeholders::add_number(std::string_view digits) {
  std::string placeholder = begin_value();
  values_.write_value(json::object("N", digits));
  return placeholder;
}

std::string placeholders::import_expression(const detail::raw_expression& raw) {
  std::string imported;
  for (std::string_view rest = raw.text; !rest.empty();) {
    if (rest.front() != '#' && rest.front() != ':') {
      imported += rest.front();
      rest.remove_prefix(1);
      continue;
    }
    const std::string_view token{rest.begin(),
                                 std::find_if_not(rest.begin() + 1, rest.end(), is_word_character)};
    imported += token.front() == '#'
                    ? add_name(find_definition(raw.names, token))
                    : add_value(codec::get_typed_value(find_definition(raw.values, token)));
    rest.remove_prefix(token.size());
  }
  return imported;
}

void placeholders::write_names(json::writer& out) const {
  out.begin_object();
  for (std::size_t index = 0; index < names_.size(); ++index) {
    out.write_member('#' + std::to_string(index), names_[index]);
  }
  out.end_object();
}

void placeholders::write_values(json::writer& out) const {
  out.begin_object().write_fragment(values_.get_text()).end_object();
}

std::string placeholders::encode_names() const {
  return json::encode([&](json::writer& out) { write_names(out); });
}

std::string placeholders::encode_values() const {
  return json::encode([&](json::writer& out) { write_values(out); });
}

void placeholders::write_members(json::writer& body) const {
  if (!names_.empty()) write_names(body.write_name("ExpressionAttributeNames"));
  if (!values_.is_empty()) write_values(body.write_name("ExpressionAttributeValues"));
}

bool placeholders::evaluate_condition(json::value item, std::string_view condition) const {
  return expressions::is_condition_met(item, condition, {encode_names(), encode_values()});
}

json::document placeholders::apply_update(json::value item, std::string_view update) const {
  if (update.empty()) return json::document{item.text()};
  return json::document{
      expressions::compute_updated_item(item, update, {encode_names(), encode_values()})};
}

std::vector<std::string> placeholders::get_updated_attributes(std::string_view update) const {
  return expressions::get_updated_attributes(update, {encode_names(), encode_values()});
}

}  // namespace trestle::records
