#pragma once

#include <filesystem>
#include <memory>

#include "sql/jobs/job_driver.hpp"
#include "sql/storage.hpp"

namespace trestle::sqlite {

/// `path` is that of the file which `source.database` has open, or `in_memory`.
[[nodiscard]] std::unique_ptr<sql::jobs::job_driver> make_job_driver(
    const sql::storage& source, const std::filesystem::path& path);

}  // namespace trestle::sqlite
