#pragma once

#include "core/url.hpp"
#include "ports/backend.hpp"

namespace trestle::sqlite {

/// Completes `backend`, whose options and runtime are set, from a sqlite: URL. Rejects unknown
/// parameters before it opens the file.
void initialize_backend(url& location, ports::backend& backend);

}  // namespace trestle::sqlite
