#include "codec/attribute_writer.hpp"

#include "codec/children.hpp"
#include "codec/plain_writer.hpp"
#include "core/fail.hpp"

namespace trestle::codec {
namespace {

class attribute_writer {
 public:
  attribute_writer(json::writer& out, format_dialect dialect) : out_{out}, dialect_{dialect} {}

  void write_value(typed_value value, int depth) {
    if (value.type.kind == kind::string && value.data != nullptr) {
      out_.begin_object().write_member("S", value.as<std::string>()).end_object();
    } else {
      visit_stored_value(value, [this, depth](typed_value stored) { write_stored(stored, depth); });
    }
  }

  void write_member(const child& member, bool is_field, int depth) {
    const bool is_always_stored =
        dialect_ == format_dialect::native && is_scalar(member.value.type.kind);
    if (is_field && !is_always_stored && is_omitted(member.value, dialect_)) return;
    if (member.name.empty()) fail(errc::invalid_argument, "a map's key may not be empty");
    out_.write_name(member.name);
    write_value(member.value, depth);
  }

 private:
  /// Java stores enums and nested objects as JSON inside a string.
  [[nodiscard]] bool is_json_text(kind value_kind) const {
    return dialect_ == format_dialect::java &&
           (value_kind == kind::enumeration || value_kind == kind::record);
  }

  /// Whether the attribute's content is a JSON string: its type is S, N or B.
  [[nodiscard]] bool is_text(kind value_kind) const {
    return has_native_set(value_kind) || is_json_text(value_kind);
  }

  void write_text(typed_value value) {
    if (is_json_text(value.type.kind)) {
      out_.write_value(encode_plain_json(value, dialect_));
    } else {
      check_storable_number(value);
      write_quoted_scalar(out_, value, dialect_);
    }
  }

  void write_stored(typed_value value, int depth) {
    const kind value_kind = value.type.kind;
    out_.begin_object();
    if (value.data == nullptr) {
      out_.write_member("NULL", true);
    } else if (is_number(value_kind)) {
      out_.write_name("N");
      write_text(value);
    } else if (is_text(value_kind)) {
      out_.write_name(value_kind == kind::bytes ? "B" : "S");
      write_text(value);
    } else if (value_kind == kind::boolean) {
      out_.write_member("BOOL", value.as<bool>());
    } else {
      write_container(value, depth);
    }
    out_.end_object();
  }

  /// Not inlined, so that scalars do not pay for its large stack frame.
  [[gnu::noinline]] void write_container(typed_value value, int depth) {
    const kind value_kind = value.type.kind;
    if (value_kind == kind::map || value_kind == kind::record) {
      check_nesting_depth(depth);
      out_.begin_object("M");
      for_each_child(value, dialect_, [&](const child& member) {
        write_member(member, value_kind == kind::record, depth + 1);
      });
      out_.end_object();
    } else if (value_kind == kind::set && is_text(get_stored_type(value.type.element()).kind) &&
               !is_nullable(value.type.element()) && !is_empty_container(value)) {
      write_set(value);
    } else {
      write_list(value, depth);
    }
  }

  void write_set(typed_value set) {
    const kind element_kind = get_stored_type(set.type.element()).kind;
    if (is_number(element_kind)) {
      out_.begin_array("NS");
    } else {
      out_.begin_array(element_kind == kind::bytes ? "BS" : "SS");
    }
    for_each_child(set, dialect_, [&](const child& element) {
      visit_stored_value(element.value, [&](typed_value stored) { write_text(stored); });
    });
    out_.end_array();
  }

  void write_list(typed_value list, int depth) {
    check_nesting_depth(depth);
    out_.begin_array("L");
    for_each_child(list, dialect_,
                   [&](const child& element) { write_value(element.value, depth + 1); });
    out_.end_array();
  }

  json::writer& out_;
  format_dialect dialect_;
};

}  // namespace

void write_attribute(json::writer& out, typed_value value, format_dialect dialect) {
  attribute_writer{out, dialect}.write_value(value, 1);
}

void write_field(json::writer& out, const field_info& field, const void* value,
                 format_dialect dialect) {
  annotate_errors(
      errc::invalid_argument, [&] { return field.name; },
      [&] {
        attribute_writer{out, dialect}.write_member({field.name, {field.type(), value}}, true, 1);
      });
}

bool is_empty_when_absent(const type_info& field, format_dialect dialect) {
  const kind stored_kind = get_stored_type(field).kind;
  return is_nullable(field) || stored_kind == kind::set ||
         (dialect == format_dialect::java && stored_kind == kind::string);
}

bool is_omitted(typed_value field, format_dialect dialect) {
  if (!is_empty_when_absent(field.type, dialect)) return false;
  const bool is_java = dialect == format_dialect::java;
  bool omitted = false;
  visit_stored_value(field, [&](typed_value stored) {
    if (stored.data == nullptr) {
      omitted = true;
    } else if (stored.type.kind == kind::set) {
      omitted = (is_java || !is_nullable(field.type)) && is_empty_container(stored);
    } else {
      omitted = is_java && stored.type.kind == kind::string && stored.as<std::string>().empty();
    }
  });
  return omitted;
}

}  // namespace trestle::codec
