#include "records/keys/key_codec.hpp"

#include "core/fail.hpp"

namespace trestle::records {

void require_value_order(const key_codec& codec, const detail::type_info& type, field_list fields,
                         std::string_view advice) {
  for (const std::size_t index : fields) {
    const detail::field_info& field = type.fields[index];
    if (codec.preserves_order(field.type())) continue;
    fail(errc::unsupported,
         "field {}: in the Java layout its keys do not sort as its values do; {}", field.name,
         advice);
  }
}

}  // namespace trestle::records
