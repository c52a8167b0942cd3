#include "backends/dynamodb/stores/attributes.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/fail.hpp"
#include "json/text.hpp"

namespace trestle::dynamodb {
namespace {

bool is_text(std::string_view bytes) {
  // Each of these would take six bytes in a JSON string.
  const auto is_control = [](unsigned char byte) {
    return byte < ' ' && byte != '\n' && byte != '\r' && byte != '\t';
  };
  return std::ranges::none_of(bytes, is_control) && json::is_utf8(bytes);
}

}  // namespace

void attribute_value::operator()(json::writer& out) const {
  if (const auto* const number = std::get_if<std::int64_t>(&content_)) {
    out.write_value(json::object("N", json::quoted{*number}));
  } else if (const auto* const bytes = std::get_if<std::string_view>(&content_)) {
    if (is_text(*bytes)) {
      out.write_value(json::object("S", *bytes));
    } else {
      out.write_value(json::object("B", json::base64{*bytes}));
    }
  } else {
    out.write_value(std::get<json::encoded>(content_));
  }
}

std::int64_t parse_integer(json::value attribute) {
  const std::string_view digits = attribute["N"].string();
  std::int64_t number = 0;
  const auto [end, status] = std::from_chars(digits.begin(), digits.end(), number);
  if (status != std::errc{} || end != digits.end()) {
    fail(errc::invalid_data, "the queue table has the number {} where an integer is expected",
         quote_excerpt(digits));
  }
  return number;
}

std::int64_t read_integer(json::value item, std::string_view name) {
  const auto attribute = item.find(name);
  return attribute ? parse_integer(*attribute) : 0;
}

std::string read_bytes(json::value item, std::string_view name) {
  const auto attribute = item.find(name);
  if (!attribute) return {};
  if (const auto text = attribute->find("S")) return std::string{text->string()};
  auto bytes = json::from_base64((*attribute)["B"].string());
  if (!bytes) fail(errc::invalid_data, "the attribute {} is not valid base64", name);
  return std::move(*bytes);
}

}  // namespace trestle::dynamodb
