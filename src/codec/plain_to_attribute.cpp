#include "codec/plain_to_attribute.hpp"

#include <simdjson.h>

#include <algorithm>

#include "codec/typed_value.hpp"
#include "core/fail.hpp"
#include "json/document.hpp"
#include "json/writer.hpp"

namespace trestle::codec {
namespace {

namespace ondemand = simdjson::ondemand;

/// The unparsed token. The second parse validates strings, and the reader validates numbers.
std::string_view get_raw_token(ondemand::value& value) {
  const std::string_view token = value.raw_json_token();
  return token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
}

void write_as_attribute(json::writer& out, ondemand::value value, int depth) {
  out.begin_object();
  switch (ondemand::json_type{value.type()}) {
    case ondemand::json_type::object:
      check_nesting_depth(depth);
      out.begin_object("M");
      for (ondemand::field member : value.get_object()) {
        const std::string_view name = member.unescaped_key();
        write_as_attribute(out.write_name(name), member.value(), depth + 1);
      }
      out.end_object();
      break;
    case ondemand::json_type::array:
      check_nesting_depth(depth);
      out.begin_array("L");
      for (ondemand::value element : value.get_array()) write_as_attribute(out, element, depth + 1);
      out.end_array();
      break;
    case ondemand::json_type::number: out.write_member("N", get_raw_token(value)); break;
    case ondemand::json_type::string:
      out.write_member("S", json::encoded{get_raw_token(value)});
      break;
    case ondemand::json_type::boolean:
      out.write_member("BOOL", json::encoded{get_raw_token(value)});
      break;
    default:
      if (get_raw_token(value) != "null") throw simdjson::simdjson_error{simdjson::N_ATOM_ERROR};
      out.write_member("NULL", true);
  }
  out.end_object();
}

}  // namespace

std::string convert_plain_to_attribute(std::string_view text) {
  if (constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
      text.starts_with(byte_order_mark)) {
    text.remove_prefix(byte_order_mark.size());
  }
  // Inside an array, a lone scalar is a value like any other, and trailing content is noticed.
  std::string wrapped;
  wrapped.reserve(text.size() + 2 + json::padding);
  wrapped.append("[").append(text).append("]");
  json::writer out;
  ondemand::parser parser;
  ondemand::document document;
  if (const auto failure = parser.iterate(wrapped, wrapped.capacity()).get(document)) {
    fail(errc::invalid_data, "invalid JSON: {}", simdjson::error_message(failure));
  }
  try {
    int value_count = 0;
    for (ondemand::value value : document.get_array()) {
      write_as_attribute(out, value, 0);
      ++value_count;
    }
    if (value_count != 1 || document.current_location().error() != simdjson::OUT_OF_BOUNDS) {
      fail(errc::invalid_data, "invalid JSON: expected exactly one value");
    }
  } catch (const simdjson::simdjson_error& failure) {
    const char* error_location = wrapped.data() + wrapped.size();
    if (const auto located = document.current_location(); located.error() == simdjson::SUCCESS) {
      error_location = located.value_unsafe();
    }
    fail(errc::invalid_data, "invalid JSON near line {}: {}",
         1 + std::count(wrapped.c_str(), error_location, '\n'), failure.what());
  }
  return out.take_text(json::padding);
}

}  // namespace trestle::codec
