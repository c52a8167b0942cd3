#include "codec/plain_writer.hpp"

#include <cstdint>
#include <ranges>
#include <string_view>

#include "codec/children.hpp"
#include "codec/scalars.hpp"
#include "json/writer.hpp"
#include "trestle/bytes.hpp"
#include "trestle/json.hpp"

namespace trestle {
namespace codec {
namespace {

/// Gson escapes the line and paragraph separators, U+2028 and U+2029.
std::string escape_separators(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    if (text.starts_with("\u2028") || text.starts_with("\u2029")) {
      escaped += text.starts_with("\u2028") ? "\\u2028" : "\\u2029";
      text.remove_prefix(3);
    } else {
      escaped += text.front();
      text.remove_prefix(1);
    }
  }
  return escaped;
}

void write_plain_scalar(json::writer& out, typed_value value, format_dialect dialect) {
  const kind value_kind = value.type.kind;
  if (is_number(value_kind) || value_kind == kind::boolean) {
    out.write_value(json::encoded{format_scalar(value, dialect)});
  } else if (dialect == format_dialect::native) {
    write_quoted_scalar(out, value, dialect);
  } else if (value_kind == kind::bytes) {
    const auto to_signed = [](std::byte byte) { return int{static_cast<std::int8_t>(byte)}; };
    out.write_value(value.as<bytes>() | std::views::transform(to_signed));
  } else if (value_kind == kind::time) {
    const auto& time = value.as<detail::instant>();
    out.write_value(json::object("seconds", time.seconds.time_since_epoch().count(), "nanos",
                                 time.nanoseconds));
  } else {
    out.write_value(json::encoded{escape_separators(json::encode(format_scalar(value, dialect)))});
  }
}

void write_plain_value(json::writer& out, typed_value wrapped, format_dialect dialect, int depth) {
  visit_stored_value(wrapped, [&](typed_value value) {
    const kind value_kind = value.type.kind;
    if (value.data == nullptr) {
      out.write_value(nullptr);
    } else if (is_scalar(value_kind)) {
      write_plain_scalar(out, value, dialect);
    } else if (value_kind == kind::map || value_kind == kind::record) {
      check_nesting_depth(depth);
      out.begin_object();
      for_each_child(value, dialect, [&](const child& member) {
        if (dialect == format_dialect::java && is_null(member.value)) return;
        write_plain_value(out.write_name(member.name), member.value, dialect, depth + 1);
      });
      out.end_object();
    } else {
      check_nesting_depth(depth);
      out.begin_array();
      for_each_child(value, dialect, [&](const child& element) {
        write_plain_value(out, element.value, dialect, depth + 1);
      });
      out.end_array();
    }
  });
}

}  // namespace

std::string encode_plain_json(typed_value value, format_dialect dialect) {
  json::writer out;
  write_plain_value(out, value, dialect, 0);
  return out.take_text();
}

}  // namespace codec

std::string detail::write_json(const type_info& type, const void* value) {
  return codec::encode_plain_json({type, value}, codec::format_dialect::native);
}

}  // namespace trestle
