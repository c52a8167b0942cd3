#include "backends/mysql/factory.hpp"

#include <memory>

#include "backends/mysql/database.hpp"
#include "backends/mysql/dialect.hpp"
#include "backends/mysql/jobs/job_driver.hpp"
#include "backends/mysql/transport.hpp"
#include "runtime/fork_guard.hpp"
#include "runtime/local_notifier.hpp"
#include "sql/backend.hpp"
#include "sql/notifications/notifier.hpp"
#include "sql/settings.hpp"

namespace trestle::mysql {

void initialize_backend(url& location, ports::backend& backend) {
  const backends::sql_settings common{location};
  const settings server{location};
  location.reject_unknown_parameters();
  const auto schema = make_process_bound<database>(server, backend.runtime);
  if (common.notifications.is_enabled) {
    backend.notifier = make_process_bound<sql::server_notifier>(
        backend.runtime,
        std::make_unique<kill_query_transport>(backend.runtime, schema, common.table_prefix),
        common.notifications, backend.options);
  } else {
    backend.notifier = std::make_shared<local_notifier>(common.notifications.poll_interval);
  }
  const sql::storage storage{schema, get_dialect(), backend.runtime, common.table_prefix};
  sql::create_stores(storage, make_job_driver(storage),
                     make_listener_migrator(common.table_prefix).get_script(), backend);
}

}  // namespace trestle::mysql
