#pragma once

#include <cstddef>
#include <vector>

namespace trestle {

/// Binary data. A `std::string` field must hold UTF-8; this may hold anything.
using bytes = std::vector<std::byte>;

}  // namespace trestle
