#include "backends/sqlite/factory.hpp"

#include <memory>

#include "backends/sqlite/database.hpp"
#include "backends/sqlite/dialect.hpp"
#include "backends/sqlite/jobs/job_driver.hpp"
#include "backends/sqlite/notifier.hpp"
#include "runtime/fork_guard.hpp"
#include "runtime/local_notifier.hpp"
#include "sql/backend.hpp"
#include "sql/settings.hpp"

namespace trestle::sqlite {
namespace {

std::shared_ptr<ports::notifier> make_sqlite_notifier(
    const database::page_result& page, const sql::notification_settings& notifications,
    const options& observer_options) {
  if (!notifications.is_enabled || !page) {
    if (notifications.is_enabled) sql::report_polling(observer_options, page.error());
    return std::make_shared<local_notifier>(notifications.poll_interval);
  }
  if (*page == nullptr) return std::make_shared<local_notifier>(notifications.recheck);
  return make_process_bound<futex_notifier>(*page, notifications.recheck);
}

}  // namespace

void initialize_backend(url& location, ports::backend& backend) {
  const backends::sql_settings common{location};
  const settings file_settings{location, common.table_prefix};
  location.reject_unknown_parameters();
  const auto file = make_process_bound<database>(file_settings);
  backend.notifier =
      make_sqlite_notifier(file->get_shared_page(), common.notifications, backend.options);
  const sql::storage storage{file, get_dialect(), backend.runtime, common.table_prefix};
  sql::create_stores(storage, make_job_driver(storage, file->get_path()), "", backend);
}

}  // namespace trestle::sqlite
