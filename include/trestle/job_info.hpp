#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "trestle/timestamp.hpp"

namespace trestle {

/// Positive, and never used twice in one queue.
using job_id = std::int64_t;

enum class job_state : std::uint8_t {
  ready,      ///< The next take may get it. Includes a job whose lease has run out.
  delayed,    ///< Waiting for its time, or for a retry.
  leased,     ///< A consumer has it.
  done,       ///< Acknowledged.
  cancelled,  ///< Withdrawn by `cancel`.
  dead,       ///< Given up on, and kept until it is redriven, cancelled or cleared.
};

/// "ready", "delayed" and so on.
[[nodiscard]] std::string_view to_string(job_state state) noexcept;

/// All that is known of a job but its payload. Times are on the database's clock.
struct job_info {
  job_id id = 0;
  job_state state = job_state::ready;
  std::int32_t priority = 0;
  /// 1 on the first delivery. Starts again after a redrive.
  int attempt = 0;
  /// Rises with every delivery of this job, and never starts again.
  std::int64_t fence = 0;
  /// The de-duplication key.
  std::string key = {};
  std::string status = {};
  std::string last_error = {};
  std::string pushed_by = {};
  timestamp pushed_at = {};
  /// When its latest delay ends, or `pushed_at` if it has had none.
  timestamp due_at = {};
  /// Of the latest delivery.
  std::string taken_by = {};
  std::optional<timestamp> taken_at = {};
  /// When it became done, cancelled or dead.
  std::optional<timestamp> finished_at = {};
};

/// A job as the database holds it.
struct job_record : job_info {
  std::string payload = {};
};

struct push_result {
  job_id id = 0;
  /// Nothing was pushed, because the job `id` already has the key.
  bool duplicate = false;
};

/// Called with the number of jobs in each batch of a long change, perhaps on several threads at
/// once. If it throws, so does the change, and the batches until then stay done.
using batch_observer = std::function<void(std::int64_t jobs)>;

struct queue_stats {
  std::int64_t ready = 0;
  std::int64_t delayed = 0;
  std::int64_t leased = 0;
  std::int64_t dead = 0;
  /// The longest time that a ready job has been due. Zero if none is ready.
  std::chrono::milliseconds oldest_age = {};
};

}  // namespace trestle
