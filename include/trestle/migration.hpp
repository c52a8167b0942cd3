#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

namespace trestle {

/// The progress of one `reindex` or `copy_to` call.
struct migration_progress {
  std::size_t examined = 0;
  std::size_t written = 0;
  /// Records whose unique value another record holds. Their index keys are still repaired.
  std::size_t not_unique = 0;
  /// Where to resume; empty once every record is done. Everything before it is durable.
  std::optional<std::string> cursor = {};
};

struct migration_options {
  /// A cursor from an earlier call's progress.
  std::optional<std::string> resume = {};
  /// The maximum number of records to examine per second; zero for no limit.
  double records_per_second = 0;
  /// Called on the calling thread after each page of records.
  std::function<void(const migration_progress&)> on_progress = {};
  /// Ends the call after the current page.
  std::stop_token stop = {};
};

}  // namespace trestle
