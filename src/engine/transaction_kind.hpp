#pragma once

#include <cstdint>

namespace trestle::engine {

/// The transaction in which a request must be executed.
enum class transaction_kind : std::uint8_t { read_latest, read_snapshot, write };

}  // namespace trestle::engine
