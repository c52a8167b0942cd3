#include "records/untyped/item_format.hpp"

#include <utility>

#include "codec/plain_to_attribute.hpp"
#include "core/fail.hpp"
#include "json/writer.hpp"
#include "protocol/expressions/number.hpp"

namespace trestle::records {
namespace {

void write_plain_attribute(json::writer& out, std::string_view tag, json::value content) {
  if (tag == "M") {
    out.begin_object();
    for (const auto [name, member] : content.members()) {
      const auto [member_tag, member_content] = member.first_member();
      write_plain_attribute(out.write_name(name), member_tag, member_content);
    }
    out.end_object();
  } else if (tag == "L" || tag == "NS") {
    out.begin_array();
    for (const json::value element : content.elements()) {
      const auto [element_tag, element_content] =
          tag == "L" ? element.first_member() : json::value::member{"N", element};
      write_plain_attribute(out, element_tag, element_content);
    }
    out.end_array();
  } else if (tag == "N") {
    out.write_value(json::encoded{expressions::normalise_number(content.string())});
  } else if (tag == "NULL") {
    out.write_value(nullptr);
  } else {
    out.write_value(content);
  }
}

/// Names the usual causes for which a line of a file is not one object.
void check_object_delimiters(std::string_view text) {
  constexpr std::string_view whitespace = " \t\r\n";
  text = text.substr(0, text.find_last_not_of(whitespace) + 1);
  const std::size_t first = text.find_first_not_of(whitespace);
  if (first == std::string_view::npos || text[first] != '{') {
    fail(errc::invalid_data, "expected one complete JSON object, not {}", quote_excerpt(text));
  }
  if (!text.ends_with('}')) {
    fail(errc::invalid_data, "expected one complete JSON object, but this one {}",
         text.ends_with("},") ? "ends with a comma" : "does not end with }");
  }
}

}  // namespace

parsed_item parse_item_text(std::string_view text, item_format format) {
  check_object_delimiters(text);
  const bool is_plain = format == item_format::plain_json;
  json::document document =
      is_plain ? json::document{codec::convert_plain_to_attribute(text)} : json::document{text};
  json::value attributes = is_plain ? document.root()["M"] : document.root();
  if (format == item_format::dynamodb_export && attributes.size() == 1) {
    attributes = attributes.find("Item").value_or(attributes);
  }
  return {std::move(document), attributes};
}

std::string format_item_text(json::value item, item_format format) {
  if (format == item_format::dynamodb_json) return item.text();
  if (format == item_format::dynamodb_export) {
    return json::encode(json::object("Item", item));
  }
  return json::encode([&](json::writer& out) { write_plain_attribute(out, "M", item); });
}

}  // namespace trestle::records
