#pragma once

#include <string_view>

namespace trestle::protocol {

/// Throws `errc::invalid_argument` unless DynamoDB accepts `name`, with five characters to spare
/// for an index's suffix.
void check_table_name(std::string_view name);

}  // namespace trestle::protocol
