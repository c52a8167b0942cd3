#pragma once

#include <memory>
#include <string>

#include "ports/backend.hpp"
#include "sql/jobs/job_driver.hpp"
#include "sql/storage.hpp"

namespace trestle::sql {

/// Sets the stores and the committer of `backend`, whose notifier must be set already. Makes no
/// request. `notifier_ddl` defines the tables of the notifier, if it has any.
void create_stores(const storage& source, std::unique_ptr<jobs::job_driver> driver,
                   std::string notifier_ddl, ports::backend& backend);

}  // namespace trestle::sql
