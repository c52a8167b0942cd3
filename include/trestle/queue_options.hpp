#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "trestle/timestamp.hpp"

namespace trestle {

/// How one handle uses a queue. Nothing here is stored, so handles may differ.
struct queue_options {
  /// How long after its consumer dies a job is delivered again. A live consumer renews it.
  std::chrono::milliseconds lease = std::chrono::seconds{30};
  /// A job that fails this many times becomes a dead letter.
  int max_attempts = 10;
  /// The delay after a first failure. It doubles with each further one, up to `max_retry_delay`,
  /// and is then shortened at random by up to half.
  std::chrono::milliseconds retry_delay = std::chrono::seconds{1};
  std::chrono::milliseconds max_retry_delay = std::chrono::hours{1};
  /// How long the jobs that this handle finishes stay readable by id. May be zero.
  std::chrono::milliseconds keep_finished = std::chrono::days{10};
  /// Recorded as who pushed and who took, in at most 64 bytes. If empty, "host:pid".
  std::string identity = {};
  /// On DynamoDB, over how many partitions this handle spreads its pushes; order then holds within
  /// each. Any handle takes from them all. SQL backends need no shards and ignore it.
  int shards = 1;
};

struct push_options {
  /// The job is not delivered until this long after the push, on the database's clock.
  std::chrono::milliseconds delay = {};
  /// Nor before this time.
  std::optional<timestamp> at = {};
  /// Higher goes first. Within a priority, jobs go in the order of their pushes.
  std::int32_t priority = 0;
  /// If not empty, nothing is pushed while another job with this key is waiting or running.
  std::string key = {};
  /// The job's first status.
  std::string status = {};
};

struct worker_options {
  /// How many handlers run at once.
  int threads = 1;
  /// The maximum number of jobs taken in one request. The worker takes no more than it can start
  /// within a few milliseconds, so this only limits fast handlers.
  std::size_t max_batch = 1000;
};

}  // namespace trestle
