#pragma once

#include <memory>

#include "sql/jobs/job_driver.hpp"
#include "sql/storage.hpp"

namespace trestle::mysql {

[[nodiscard]] std::unique_ptr<sql::jobs::job_driver> make_job_driver(const sql::storage& source);

}  // namespace trestle::mysql
