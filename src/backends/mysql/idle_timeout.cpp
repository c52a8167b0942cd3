#include "backends/mysql/idle_timeout.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace trestle::mysql {
namespace {

constexpr std::chrono::seconds connection_idle_timeout{300};
/// A connection that runs more transactions with no pause of `min_idle_time` keeps the lower
/// timeout, so that a busy connection sends no extra statement.
constexpr int max_change_count = 8;
constexpr std::chrono::seconds min_idle_time{1};

}  // namespace

idle_timeout::idle_timeout(server_kind kind, std::chrono::milliseconds transaction_timeout)
    : kind_{kind},
      transaction_timeout_{std::min(std::chrono::ceil<std::chrono::seconds>(transaction_timeout),
                                    connection_idle_timeout)} {}

std::string idle_timeout::format_initial_settings() const {
  std::string settings = fmt::format("wait_timeout = {}", connection_idle_timeout.count());
  if (kind_ == server_kind::mariadb) {
    settings += fmt::format(", idle_transaction_timeout = {}", transaction_timeout_.count());
  }
  return settings;
}

std::string idle_timeout::prepare_packet(bool leaves_transaction_open) {
  if (kind_ == server_kind::mariadb || is_lowered_ == leaves_transaction_open) return {};
  if (is_lowered_ && change_count_ >= max_change_count) return {};
  is_lowered_ = leaves_transaction_open;
  if (is_lowered_) ++change_count_;
  return fmt::format("SET wait_timeout = {};",
                     (is_lowered_ ? transaction_timeout_ : connection_idle_timeout).count());
}

bool idle_timeout::record_idle_time(steady_clock::duration idle_time) noexcept {
  if (idle_time >= min_idle_time) change_count_ = 0;
  // A write that met the closing connection would have an unknown outcome.
  return idle_time * 4 < (is_lowered_ ? transaction_timeout_ : connection_idle_timeout) * 3;
}

}  // namespace trestle::mysql
