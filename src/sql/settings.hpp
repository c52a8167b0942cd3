#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "core/url.hpp"
#include "trestle/options.hpp"

namespace trestle::sql {

struct notification_settings {
  /// Whether notifications are sent between processes (`wake=push`).
  bool is_enabled = true;
  /// The maximum interval between polls, with and without such notifications.
  std::chrono::milliseconds recheck = std::chrono::seconds{5};
  std::chrono::milliseconds poll_interval{100};
};

/// Sends the observer a notice that waiters poll because of `cause`.
void report_polling(const options& observer_options, std::string_view cause) noexcept;

}  // namespace trestle::sql

namespace trestle::backends {

/// The URL parameters that every SQL backend takes.
struct sql_settings {
  /// Consumes its parameters from `location`. Throws `error` for an invalid value.
  explicit sql_settings(url& location);

  std::string table_prefix = "trestle_";
  sql::notification_settings notifications;
};

/// Consumes the parameter `pool_size`, or returns its default.
[[nodiscard]] std::size_t take_pool_size(url& location);

}  // namespace trestle::backends
