#pragma once

#include <memory>
#include <string>

#include "codec/attribute_reader.hpp"
#include "records/keys/key_codec.hpp"
#include "records/table_layout.hpp"

namespace trestle::records {

using codec::field_set;

[[nodiscard]] field_set make_field_set(field_list fields);

/// One key of one record type in one table: its attributes, its fields and its codec.
struct entity_key : key_definition {
  entity_key(const table_layout& layout, const key_definition& definition);

  /// Whether the known `values` exclude a record from the index.
  [[nodiscard]] bool excludes_record(field_values values) const;

  std::unique_ptr<const key_codec> codec;
  std::string partition_attribute;
  std::string sort_attribute;
  /// The fields from which each attribute is computed. A local index has no partition fields.
  field_set partition_fields;
  field_set sort_fields;
  /// Those, and the fields that `only_if` tests.
  field_set fields;
};

}  // namespace trestle::records
