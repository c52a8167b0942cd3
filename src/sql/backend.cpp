#include "sql/backend.hpp"

#include <utility>

#include "sql/committer.hpp"
#include "sql/conditions.hpp"
#include "sql/jobs/store.hpp"
#include "sql/records.hpp"

namespace trestle::sql {

void create_stores(const storage& source, std::unique_ptr<jobs::job_driver> driver,
                   std::string notifier_ddl, ports::backend& backend) {
  const auto records = std::make_shared<record_service>(source);
  const auto job_store = std::make_shared<jobs::store>(std::move(driver));
  backend.items = records;
  backend.jobs = job_store;
  backend.conditions = make_condition_store(source, std::move(notifier_ddl));
  backend.committer = std::make_shared<committer>(
      source.database, records, job_store, backend.notifier, backend.options.observer != nullptr);
}

}  // namespace trestle::sql
