#include "codec/attribute_reader.hpp"

#include "codec/attribute_writer.hpp"
#include "codec/plain_to_attribute.hpp"
#include "codec/scalars.hpp"
#include "core/fail.hpp"
#include "trestle/bytes.hpp"
#include "trestle/json.hpp"

namespace trestle {
namespace codec {
namespace {

constexpr errc mismatch_code = errc::invalid_data;

std::string_view describe_tag(std::string_view tag) {
  if (tag == "S") return "a string";
  if (tag == "N") return "a number";
  if (tag == "B") return "bytes";
  if (tag == "BOOL") return "a boolean";
  if (tag == "NULL") return "null";
  if (tag == "L") return "a list";
  if (tag == "M") return "a map";
  return "a set";
}

[[noreturn]] void fail_type(std::string_view expected, std::string_view found) {
  fail(mismatch_code, "expected {}, found {}", describe_tag(expected), describe_tag(found));
}

inline json::value expect_tag(std::string_view tag, const json::value::member& attribute) {
  // Most tags are one letter, which is not worth a call to compare.
  const std::string_view found = attribute.name;
  if (tag.size() == 1 ? found.size() != 1 || found.front() != tag.front() : found != tag)
    fail_type(tag, attribute.name);
  return attribute.value;
}

class attribute_reader {
 public:
  /// `from_plain` means that the attributes were converted from plain JSON, which has fewer types.
  attribute_reader(format_dialect dialect, bool from_plain)
      : style_{dialect}, from_plain_{from_plain} {}

  /// `attribute` is the one member of an attribute value: its type tag and content.
  void read(const type_info& type, void* target, const json::value::member& attribute) const {
    if (type.kind == kind::string) {
      const std::string_view text = expect_tag("S", attribute).string();
      auto& text_member = *static_cast<std::string*>(target);
      text_member.clear();  // Cheaper than `assign`, which allows for an overlap.
      text_member.append(text);
    } else {
      read_other(type, target, attribute);
    }
  }

  void read_other(const type_info& type, void* target, const json::value::member& attribute) const {
    switch (type.kind) {
      case kind::optional:
        if (attribute.name == "NULL") return type.reset(target);
        [[fallthrough]];
      case kind::converted:
        return type.add_element(
            target, [&](void* /*key*/, void* in) { read(type.element(), in, attribute); });
      case kind::boolean: return read_boolean(*static_cast<bool*>(target), attribute);
      case kind::list:
      case kind::set: return read_elements(type, target, attribute);
      case kind::map: return read_map(type, target, expect_tag("M", attribute));
      case kind::record:
        if (is_json_text(attribute)) break;
        if (type.has_defaults) type.reset(target);
        return read_record(type, target, expect_tag("M", attribute), field_set{}.set());
      case kind::enumeration:
        if (is_json_text(attribute)) break;
        [[fallthrough]];
      default: return read_scalar_attribute(type, target, attribute);
    }
    read_plain_json(type, target, attribute.value.string(), style_);
  }

  void read_record(const type_info& type, void* record, json::value item,
                   const field_set& selected_fields) const {
    const auto fields = type.fields;
    field_set decoded_fields;
    std::size_t found = 0;
    for (const auto [name, value] : item.members()) {
      const std::size_t index = find_field(type, name);
      if (index == fields.size() || !selected_fields[index]) continue;
      const field_info& field = fields[index];
      annotate_errors(
          mismatch_code, [&] { return field.name; },
          [&] {
            const json::value::member attribute = value.first_member();
            if (attribute.name == "NULL") return;
            read(field.type(), field.get_address(record), attribute);
            found += decoded_fields[index] ? 0U : 1U;
            decoded_fields[index] = true;
          });
      if (found == fields.size()) return;
    }
    for (std::size_t index = 0; index < fields.size(); ++index) {
      if (!decoded_fields[index] && selected_fields[index]) read_absent(fields[index], record);
    }
  }

 private:
  static std::size_t find_field(const type_info& type, std::string_view name) {
    std::size_t index = (*type.lookup_table)[detail::hash_field_name(name)];
    while (index < type.fields.size() && type.fields[index].name != name) ++index;
    return index;
  }

  [[nodiscard]] bool is_json_text(const json::value::member& attribute) const {
    return style_ == format_dialect::java && !from_plain_ && attribute.name == "S";
  }

  static void make_empty(const type_info& type, void* target) {
    if (type.kind == kind::converted) {
      type.add_element(target, [&](void* /*key*/, void* in) { make_empty(type.element(), in); });
    } else if (type.kind == kind::string) {
      static_cast<std::string*>(target)->clear();
    } else {
      type.reset(target);
    }
  }

  void read_absent(const field_info& field, void* record) const {
    annotate_errors(
        mismatch_code, [&] { return field.name; },
        [&] {
          // An omitted empty value must not decode as the default.
          if (is_empty_when_absent(field.type(), style_)) {
            make_empty(field.type(), field.get_address(record));
          } else if (!field.defaulted) {
            fail(mismatch_code,
                 "the attribute is missing; if that is allowed, make it optional or add "
                 ".or_default()");
          }
        });
  }

  void read_boolean(bool& target, const json::value::member& attribute) const {
    if (style_ == format_dialect::java && attribute.name == "N") {
      target = attribute.value.string() == "1";
    } else {
      target = expect_tag("BOOL", attribute).boolean();
    }
  }

  void read_scalar_attribute(const type_info& type, void* target,
                             const json::value::member& attribute) const {
    if (style_ == format_dialect::java && from_plain_) {
      if (type.kind == kind::time) return read_gson_instant(target, expect_tag("M", attribute));
      if (type.kind == kind::bytes) return read_gson_bytes(target, attribute);
    }
    std::string_view tag = type.kind == kind::bytes && !from_plain_ ? "B" : "S";
    // Languages whose JSON numbers are doubles send exact ones as strings.
    const bool quoted = from_plain_ && type.kind == kind::decimal && attribute.name == "S";
    if (is_number(type.kind) && !quoted) tag = "N";
    read_scalar(type, target, expect_tag(tag, attribute).string());
  }

  void read_gson_instant(void* target, json::value object) const {
    std::int64_t seconds = 0;
    auto& time = *static_cast<detail::instant*>(target);
    read(detail::type_of<std::int64_t>(), &seconds, object["seconds"].first_member());
    read(detail::type_of<std::uint32_t>(), &time.nanoseconds, object["nanos"].first_member());
    time.seconds = std::chrono::sys_seconds{std::chrono::seconds{seconds}};
  }

  void read_gson_bytes(void* target, const json::value::member& attribute) const {
    std::vector<std::int8_t> values;
    read(detail::type_of<decltype(values)>(), &values, attribute);
    const auto raw = std::as_bytes(std::span{values});
    static_cast<bytes*>(target)->assign(raw.begin(), raw.end());
  }

  void read_elements(const type_info& type, void* target,
                     const json::value::member& attribute) const {
    const bool is_set = type.kind == kind::set && attribute.name.size() == 2;
    if (!is_set && attribute.name != "L")
      fail_type(type.kind == kind::set ? "SS" : "L", attribute.name);
    type.reset(target);
    type.reserve(target, attribute.value.size());
    const type_info& element_type = type.element();
    std::size_t index = 0;
    for (const json::value element : attribute.value.elements()) {
      annotate_errors(
          mismatch_code, [&] { return format_index_step(index); },
          [&] {
            const auto tagged = is_set ? json::value::member{attribute.name.substr(0, 1), element}
                                       : element.first_member();
            type.add_element(target,
                             [&](void* /*key*/, void* next) { read(element_type, next, tagged); });
          });
      ++index;
    }
  }

  void read_map(const type_info& type, void* target, json::value object) const {
    type.reset(target);
    for (const json::value::member entry : object.members()) {
      annotate_errors(
          mismatch_code, [&] { return format_key_step(entry.name); },
          [&] {
            type.add_element(target, [&](void* key, void* element) {
              read_scalar(type.key(), key, entry.name);
              read(type.element(), element, entry.value.first_member());
            });
          });
    }
  }

  format_dialect style_;
  bool from_plain_;
};

}  // namespace

void read_fields(const type_info& type, void* record, json::value item, format_dialect dialect,
                 const field_set& selected_fields) {
  attribute_reader{dialect, false}.read_record(type, record, item, selected_fields);
}

void read_plain_json(const type_info& type, void* target, std::string_view text,
                     format_dialect dialect) {
  const json::document parsed{convert_plain_to_attribute(text)};
  attribute_reader{dialect, true}.read(type, target, parsed.root().first_member());
}

}  // namespace codec

void detail::read_json(const type_info& type, void* value, std::string_view text) {
  try {
    codec::read_plain_json(type, value, text, codec::format_dialect::native);
  } catch (const error& failure) {
    if (failure.code() == errc::invalid_data) throw;
    throw error{errc::invalid_data, failure.cause()};
  }
}

}  // namespace trestle
