#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "backends/mysql/dialect.hpp"
#include "backends/mysql/jobs/job_driver.hpp"
#include "backends/sqlite/dialect.hpp"
#include "backends/sqlite/jobs/job_driver.hpp"
#include "sql/storage.hpp"
#include "support/sql.hpp"

namespace trestle::testing {

[[nodiscard]] inline sql::storage open_storage(std::string_view url,
                                               std::string_view table_prefix = "trestle_") {
  return {open_sql(url), url.starts_with("sqlite:") ? sqlite::get_dialect() : mysql::get_dialect(),
          runtime::create(), std::string{table_prefix}};
}

[[nodiscard]] inline std::unique_ptr<sql::jobs::job_driver> make_job_driver(
    const sql::storage& source) {
  return source.dialect.is_server ? mysql::make_job_driver(source)
                                  : sqlite::make_job_driver(source, ":memory:");
}

}  // namespace trestle::testing
