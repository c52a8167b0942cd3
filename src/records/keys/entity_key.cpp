#include "records/keys/entity_key.hpp"

#include <algorithm>
#include <vector>

#include "records/keys/java_key_codec.hpp"
#include "records/keys/native_key_codec.hpp"

namespace trestle::records {

field_set make_field_set(field_list fields) {
  field_set set;
  for (const std::size_t field : fields) set[field] = true;
  return set;
}

entity_key::entity_key(const table_layout& layout, const key_definition& definition)
    : key_definition{definition},
      codec{layout.dialect == codec::format_dialect::native ? make_native_key_codec(definition)
                                                            : make_java_key_codec(definition)},
      partition_attribute{layout.get_partition_attribute(declared.index)},
      sort_attribute{layout.get_sort_attribute(declared.index)},
      partition_fields{make_field_set(declared.partition) | make_field_set(declared.shard)},
      sort_fields{make_field_set(declared.range)},
      fields{partition_fields | sort_fields | make_field_set(declared.tested)} {}

bool entity_key::excludes_record(field_values values) const {
  const auto is_null = [&](std::size_t field) {
    return values[field] != nullptr && codec::is_null({type.fields[field].type(), values[field]});
  };
  for (const field_list parts : {declared.partition, declared.shard, declared.range}) {
    if (std::ranges::any_of(parts, is_null) && codec->is_sparse()) return true;
  }
  if (declared.test == nullptr) return false;
  std::vector<const void*> arguments;
  for (const std::size_t field : declared.tested) {
    if (values[field] == nullptr) return false;
    arguments.push_back(values[field]);
  }
  return !declared.test(arguments.data());
}

}  // namespace trestle::records
