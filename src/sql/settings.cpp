#include "sql/settings.hpp"

#include <algorithm>
#include <tuple>

#include "core/fail.hpp"
#include "runtime/observation.hpp"

namespace trestle::sql {

void report_polling(const options& observer_options, std::string_view cause) noexcept {
  report_notice(
      observer_options, {},
      fmt::format("notifications between processes are unavailable, so waiters poll: {}", cause));
}

}  // namespace trestle::sql

namespace trestle::backends {
namespace {

bool is_table_prefix(std::string_view text) {
  constexpr std::size_t max_size = 32;
  const auto is_digit = [](char character) { return character >= '0' && character <= '9'; };
  // No upper case: whether a server's table names are case-sensitive depends on its file system.
  const auto is_allowed = [&](char character) {
    return (character >= 'a' && character <= 'z') || is_digit(character) || character == '_';
  };
  return !text.empty() && text.size() <= max_size && !is_digit(text.front()) &&
         std::ranges::all_of(text, is_allowed);
}

sql::notification_settings take_notification_settings(url& location) {
  const std::string wake = location.take_parameter("wake").value_or("push");
  if (wake != "push" && wake != "poll") {
    fail(errc::invalid_argument, "invalid URL: wake must be push or poll");
  }
  sql::notification_settings result{.is_enabled = wake == "push"};
  if (url{location}.take_parameter("recheck") == "never") {
    std::ignore = location.take_parameter("recheck");
    result.recheck = std::chrono::years{1};
  } else {
    result.recheck = location.take_period("recheck", result.recheck);
  }
  result.poll_interval =
      location.take_period("poll_interval", std::min(result.poll_interval, result.recheck));
  return result;
}

}  // namespace

sql_settings::sql_settings(url& location) {
  table_prefix = location.take_parameter("table_prefix").value_or(table_prefix);
  if (!is_table_prefix(table_prefix)) {
    fail(errc::invalid_argument,
         "invalid URL: table_prefix must be 1 to 32 lower-case letters, digits and underscores, "
         "and not start with a digit");
  }
  notifications = take_notification_settings(location);
}

std::size_t take_pool_size(url& location) {
  return static_cast<std::size_t>(location.take_integer("pool_size", 1, 1000).value_or(16));
}

}  // namespace trestle::backends
