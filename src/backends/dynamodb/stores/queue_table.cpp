#include "backends/dynamodb/stores/queue_table.hpp"

#include <utility>

#include "core/fail.hpp"
#include "protocol/table_name.hpp"

namespace trestle::dynamodb {

queue_table::queue_table(table_resources resources, std::vector<migration> migrations)
    : resources_{std::move(resources)}, migrations_{std::move(migrations)} {
  protocol::check_table_name(resources_.name);
}

table_session queue_table::open_write_session(const ports::call_context& context) {
  table_session session{resources_, context};
  // Threads race as processes do, so that none waits for the timeouts of the others.
  if (!is_current_) {
    apply_migrations(session, migrations_);
    is_current_ = true;
  }
  return session;
}

std::optional<table_session> queue_table::open_read_session(const ports::call_context& context) {
  table_session session{resources_, context};
  if (!is_current_) {
    const std::int64_t latest_version = std::ssize(migrations_);
    const std::int64_t version = read_table_version(session, latest_version);
    if (version == 0) return std::nullopt;
    if (version < latest_version) {
      fail(errc::unsupported,
           "the table {} has format {} and needs migrating to format {}, which inspection does not "
           "do; push or take a job, or apply queue_ddl",
           resources_.name, version, latest_version);
    }
    is_current_ = true;
  }
  return session;
}

}  // namespace trestle::dynamodb
