#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "codec/typed_value.hpp"
#include "records/keys/key_codec.hpp"

namespace trestle::records {

/// A codec whose keys are sequences of parts. While a key is built, each part is followed by a
/// one-byte separator, which no part contains unescaped.
class delimited_key_codec : public key_codec {
 public:
  [[nodiscard]] std::string encode_partition_key(field_values values) const final;
  [[nodiscard]] std::string encode_partition_key(std::span<const detail::operand> parts,
                                                 std::uint32_t shard) const final;
  [[nodiscard]] std::string encode_sort_key(field_values values) const final;
  [[nodiscard]] sort_range make_range(const detail::selection& criteria) const final;
  [[nodiscard]] sort_range make_type_range() const final;
  [[nodiscard]] std::string get_sort_key_prefix() const final;
  [[nodiscard]] bool matches_item(std::string_view sort_key) const final;

 protected:
  /// Both strings are escaped. `sort_prefix` ends with the separator.
  delimited_key_codec(const key_definition& key, std::string sort_prefix, std::string shard_label);

 private:
  /// Appends `value` and the separator.
  virtual void append_part(std::string& out, codec::typed_value value) const = 0;
  /// Appends the common prefix of the parts for all strings that start with `prefix`.
  virtual void append_string_prefix(std::string& out, const std::string& prefix) const = 0;
  /// Whether a complete key keeps its last separator.
  [[nodiscard]] virtual bool has_terminator() const = 0;

  void append_field(std::string& out, std::size_t field, codec::typed_value value) const;
  void append_fields(std::string& out, field_list fields, field_values values) const;
  void append_fields(std::string& out, field_list fields,
                     std::span<const detail::operand> values) const;
  void finish_key(std::string& parts) const;
  [[nodiscard]] std::string finish_partition_key(std::string parts, std::uint32_t shard) const;
  void check_key_size(std::string_view text, std::size_t max_size, field_list fields) const;
  void check_bounds(const detail::selection& criteria, field_list open_fields) const;

  key_definition key_;
  std::string sort_prefix_;
  std::string shard_label_;
};

}  // namespace trestle::records
