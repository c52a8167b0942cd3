#pragma once

#include <memory>

#include "backends/mysql/connection.hpp"
#include "backends/mysql/settings.hpp"
#include "runtime/runtime.hpp"
#include "sql/server/database.hpp"

namespace trestle::mysql {

/// One schema on a MySQL or MariaDB server. Create it with `make_process_bound`.
class database final : public sql::server_database {
 public:
  database(settings server, std::shared_ptr<runtime> owner);

  [[nodiscard]] const settings& get_settings() const noexcept { return settings_; }

 private:
  [[nodiscard]] std::unique_ptr<sql::server_connection> connect(
      const ports::call_context& context) override;

  settings settings_;
};

}  // namespace trestle::mysql
