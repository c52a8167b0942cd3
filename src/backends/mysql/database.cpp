#include "backends/mysql/database.hpp"

#include <utility>

namespace trestle::mysql {

database::database(settings server, std::shared_ptr<runtime> owner)
    : server_database{std::move(owner), server.pool_size, server.timeouts},
      settings_{std::move(server)} {
  initialize_client_library();
}

std::unique_ptr<sql::server_connection> database::connect(const ports::call_context& context) {
  return std::make_unique<connection>(context, settings_, get_runtime().get_timers());
}

}  // namespace trestle::mysql
