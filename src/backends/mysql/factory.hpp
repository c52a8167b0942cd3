#pragma once

#include "core/url.hpp"
#include "ports/backend.hpp"

namespace trestle::mysql {

/// Completes `backend`, whose options and runtime are set, from a mysql: or mariadb: URL. Rejects
/// unknown parameters, and does not connect.
void initialize_backend(url& location, ports::backend& backend);

}  // namespace trestle::mysql
