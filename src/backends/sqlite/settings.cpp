#include "backends/sqlite/settings.hpp"

#include <utility>

#include "core/fail.hpp"
#include "sql/settings.hpp"

namespace trestle::sqlite {

settings::settings(url& location, std::string prefix)
    : path{location.path},
      table_prefix{std::move(prefix)},
      busy_timeout{location.take_duration("busy_timeout").value_or(std::chrono::seconds{30})},
      pool_size{backends::take_pool_size(location)} {
  if (!location.host.empty() || !location.user.empty() || location.port) {
    fail(errc::invalid_argument,
         "invalid URL: sqlite has no host: write sqlite:relative/path or sqlite:/absolute/path");
  }
  if (path.empty())
    fail(errc::invalid_argument, "invalid URL: write sqlite:PATH or sqlite::memory:");
}

}  // namespace trestle::sqlite
