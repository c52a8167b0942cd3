#pragma once

#include <span>
#include <string>

#include "records/entity.hpp"
#include "records/expression/placeholders.hpp"

namespace trestle::records {

[[nodiscard]] field_set find_fields(const entity& type, std::span<const detail::member_id> members);

/// A projection of these fields, the keys of the table and of `index`, and the expires field of
/// each of `types`.
[[nodiscard]] std::string format_projection(std::span<const entity* const> types,
                                            const field_set& fields, index_id index,
                                            placeholders& names);

}  // namespace trestle::records
