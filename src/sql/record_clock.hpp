#pragma once

#include <atomic>
#include <chrono>

#include "ports/call_context.hpp"
#include "sql/storage.hpp"

namespace trestle::sql {

/// The time by which records expire in an embedded database: that of the manual clock of `owner`,
/// or else the kernel's. All processes that share a file share the kernel's clock, even one whose
/// library calls are offset by a tool such as faketime.
[[nodiscard]] std::chrono::system_clock::time_point read_embedded_time(
    const runtime& owner) noexcept;

/// Estimates the database's time without a request, from a recent sample and the time elapsed since
/// then. The local wall clock has no effect once a sample exists. Thread-safe.
class record_clock {
 public:
  /// Refers to `source`.
  explicit record_clock(const storage& source) : source_{source} {}

  [[nodiscard]] std::chrono::system_clock::time_point get_time() const;

  /// Queries a server's time unless the sample is recent. Call it outside any transaction.
  void synchronize(const ports::call_context& context);

 private:
  void store_sample(std::chrono::system_clock::time_point time,
                    std::chrono::nanoseconds validity) const;

  const storage& source_;
  /// The database's time minus the time since boot.
  mutable std::atomic<std::chrono::nanoseconds> offset_{};
  /// The time since boot at which to sample again. Zero before the first sample.
  mutable std::atomic<std::chrono::nanoseconds> sample_expiry_{};
};

}  // namespace trestle::sql
