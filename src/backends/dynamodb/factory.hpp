#pragma once

#include <string>
#include <vector>

#include "backends/dynamodb/stores/migrations.hpp"
#include "core/url.hpp"
#include "ports/backend.hpp"

namespace trestle::dynamodb {

/// Completes `backend`, whose options and runtime are set, from a dynamodb:// URL. Makes no
/// request.
void initialize_backend(url& location, ports::backend& backend);

/// Sets `backend.jobs`, `backend.conditions` and `backend.committer`, which use its other members.
void attach_queue_stores(ports::backend& backend, std::string table_name,
                         std::vector<migration> migrations = make_queue_table_migrations());

}  // namespace trestle::dynamodb
