#include "records/reading/projection.hpp"

#include <set>

#include "records/expression/item_path.hpp"

namespace trestle::records {

field_set find_fields(const entity& type, std::span<const detail::member_id> members) {
  field_set fields;
  for (const detail::member_id member : members) fields[find_field_index(type.type, member)] = true;
  return fields;
}

std::string format_projection(std::span<const entity* const> types, const field_set& fields,
                              index_id index, placeholders& names) {
  const table_layout& layout = types.front()->layout;
  std::set<std::string> attributes{
      layout.get_partition_attribute({}), layout.get_sort_attribute({}),
      layout.get_partition_attribute(index), layout.get_sort_attribute(index)};
  for (const entity* type : types) {
    const field_set needed = fields | make_field_set(type->declared.expires);
    for (std::size_t field = 0; field < type->type.fields.size(); ++field) {
      if (needed[field]) attributes.emplace(type->get_field(field).name);
    }
  }
  std::string text;
  for (const std::string& attribute : attributes) add_to_list(text, ",", names.add_name(attribute));
  return text;
}

}  // namespace trestle::records
