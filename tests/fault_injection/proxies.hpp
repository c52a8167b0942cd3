#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "scenario.hpp"
#include "trestle/database.hpp"

namespace trestle::torture {

enum class fault_kind : std::uint8_t {
  request_lost,
  reply_dropped,
  reply_truncated,
  stall,
  throttled,
  error_before_apply,
  error_after_apply,
  bad_checksum,
  unprocessed,
  clock_skew,
  credentials_expired,
  deadlock,
  lock_wait_timeout,
  read_only,
  corrupt_packet,
};

/// Chooses a proxy's faults and counts them, so that the client's errors can be verified.
class fault_injector {
 public:
  explicit fault_injector(scenario_context& context)
      : random_{context.random.generate_seed()}, context_{context} {}

  /// Usually returns nothing; otherwise one of `candidates`, which the caller must inject.
  [[nodiscard]] std::optional<fault_kind> choose_fault(std::span<const fault_kind> candidates);

  /// Incremented before a client can observe any fault.
  std::atomic<int> fault_count = 0;
  /// Incremented before a client can observe a fault that hides whether a write was applied.
  std::atomic<int> ambiguous_fault_count = 0;

 private:
  /// Guards random_ and remaining_stall_count_.
  std::mutex mutex_;
  random_generator random_;
  const scenario_context& context_;
  /// Stalls are limited because each lasts a whole `proxied_timeout`.
  int remaining_stall_count_ = 2;
};

/// The `timeout` of a database behind a proxy.
inline constexpr auto proxied_timeout = 2s;

/// A database that is reached through a proxy. The proxy outlives it.
struct proxied_database {
  std::shared_ptr<void> proxy;
  database db;
};

[[nodiscard]] proxied_database open_through_sql_proxy(const std::string& database_url,
                                                      fault_injector& injector);
[[nodiscard]] proxied_database open_through_dynamodb_proxy(const std::string& database_url,
                                                           fault_injector& injector);

}  // namespace trestle::torture
