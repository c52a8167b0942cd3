#include "records/keys/java_key_codec.hpp"

#include <string_view>

#include "codec/plain_writer.hpp"
#include "records/keys/delimited_key_codec.hpp"
#include "trestle/detail/type_of.hpp"

namespace trestle::records {
namespace {

constexpr char java_key_separator = ':';

std::string escape_java_key_text(std::string_view text) {
  std::string escaped;
  for (const char character : text) {
    if (character == '\\' || character == java_key_separator) escaped += '\\';
    escaped += character;
  }
  return escaped;
}

class java_key_codec final : public delimited_key_codec {
 public:
  java_key_codec(const key_definition& key, std::string_view shard_label)
      : delimited_key_codec{key, escape_java_key_text(key.declared.prefix) + java_key_separator,
                            escape_java_key_text(shard_label)} {}

  /// False even for strings: the closing quote sorts after a space, and escapes sort out of order.
  [[nodiscard]] bool preserves_order(const codec::type_info& type) const override {
    const codec::kind stored_kind = codec::get_stored_type(type).kind;
    return !codec::is_nullable(type) &&
           (stored_kind == codec::kind::uuid || stored_kind == codec::kind::boolean);
  }
  [[nodiscard]] bool is_sparse() const override { return false; }

 private:
  void append_part(std::string& out, codec::typed_value value) const override {
    append_java_key_part(out, value);
  }
  void append_string_prefix(std::string& out, const std::string& prefix) const override {
    append_java_key_part(out, {detail::type_of<std::string>(), &prefix});
    out.resize(out.size() - 2);  // The closing quote and the separator.
  }
  [[nodiscard]] bool has_terminator() const override { return false; }
};

}  // namespace

std::unique_ptr<const key_codec> make_java_key_codec(const key_definition& key) {
  const std::string_view label = key.partition_source.shard_label;
  return std::make_unique<java_key_codec>(key, label.empty() ? "shard" : label);
}

void append_java_key_part(std::string& out, codec::typed_value value) {
  out += escape_java_key_text(codec::encode_plain_json(value, codec::format_dialect::java));
  out += java_key_separator;
}

}  // namespace trestle::records
