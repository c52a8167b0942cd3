#include "records/expression/item_path.hpp"

#include <algorithm>

#include "codec/attribute_writer.hpp"
#include "codec/scalars.hpp"
#include "core/fail.hpp"

namespace trestle::records {
namespace {

item_step make_field_step(const codec::type_info& record, std::size_t position) {
  const codec::field_info& field = record.fields[position];
  return {std::string{field.name}, position, &field, &record};
}

std::optional<json::value> find_child(json::value attribute, const item_step& step) {
  const auto content = attribute.find(step.name.empty() ? "L" : "M");
  if (!content) return std::nullopt;
  if (!step.name.empty()) return content->find(step.name);
  std::size_t index = 0;
  for (const json::value element : content->elements()) {
    if (index++ == step.position) return element;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> item_step::get_value_when_absent(codec::format_dialect dialect) const {
  if (field == nullptr || codec::is_nullable(field->type())) return std::nullopt;
  if (codec::is_empty_when_absent(field->type(), dialect)) {
    return codec::get_stored_type(field->type()).kind == codec::kind::set ? R"({"L":[]})"
                                                                          : R"({"S":""})";
  }
  if (!field->defaulted) return std::nullopt;
  json::writer initial;
  codec::write_attribute(initial, codec::get_field_value(*field, owner->create().get()), dialect);
  return initial.take_text();
}

std::size_t find_field_index(const codec::type_info& record, detail::member_id member) {
  const auto found = std::ranges::find(record.fields, member, &codec::field_info::id);
  if (found == record.fields.end()) {
    fail(errc::invalid_argument, "an inherited member is not declared as a field in describe()");
  }
  return static_cast<std::size_t>(found - record.fields.begin());
}

item_path::item_path(const entity& type, std::size_t field)
    : steps{make_field_step(type.type, field)}, root{field}, type{&type.get_field(field).type()} {}

item_path::item_path(const entity& type, const detail::path_steps& typed)
    : item_path{type, find_field_index(type.type, typed.front().member)} {
  for (const detail::path_step& step : std::span{typed}.subspan(1)) {
    const codec::type_info& parent = codec::get_stored_type(*this->type);
    if (step.member != nullptr) {
      if (type.layout.dialect == codec::format_dialect::java) {
        fail(
            errc::unsupported,
            "field {}: the Java layout stores a nested struct as one string, so no path leads into "
            "it; set it whole, or use modify()",
            to_string());
      }
      steps.push_back(make_field_step(parent, find_field_index(parent, step.member)));
      this->type = &steps.back().field->type();
      continue;
    }
    item_step next{.position = step.position};
    if (parent.kind == codec::kind::map) {
      next.name = codec::format_map_key(codec::get_typed_value(step.key), type.layout.dialect);
      if (next.name.empty())
        fail(errc::invalid_argument, "field {}: a map's key may not be empty", to_string());
    }
    steps.push_back(std::move(next));
    this->type = &parent.element();
  }
}

std::string item_path::to_string() const {
  std::string text;
  for (const item_step& step : steps) {
    if (step.field != nullptr) {
      add_to_list(text, ".", step.name);
    } else {
      text += step.name.empty() ? codec::format_index_step(step.position)
                                : codec::format_key_step(step.name);
    }
  }
  return text;
}

std::string format_path(item_steps steps, placeholders& names) {
  std::string text;
  for (const item_step& step : steps) {
    if (step.name.empty()) {
      text += codec::format_index_step(step.position);
    } else {
      add_to_list(text, ".", names.add_name(step.name));
    }
  }
  return text;
}

std::optional<json::value> find_attribute(json::value item, item_steps steps) {
  std::optional<json::value> found = item.find(steps.front().name);
  for (const item_step& step : steps.subspan(1)) {
    if (found) found = find_child(*found, step);
  }
  return found;
}

}  // namespace trestle::records
