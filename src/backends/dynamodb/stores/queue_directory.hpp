#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "backends/dynamodb/stores/table_session.hpp"
#include "core/deadline.hpp"
#include "ports/job_store.hpp"

namespace trestle::dynamodb {

/// What this process caches about one queue. Discarding it only costs requests.
struct queue_hints {
  queue_hints();

  /// A lower bound on the stored shard count, and when to read that count again.
  std::atomic<int> shard_count = 0;
  std::atomic<time_point> shard_count_expiry = time_point::min();
  /// Round-robin positions among the shards.
  std::atomic<std::size_t> push_sequence;
  std::atomic<std::size_t> claim_sequence;
  /// Whether the last claim found no ready job.
  std::atomic<bool> is_idle = false;
  /// In the future while this process has recently lost a claim to another consumer.
  std::atomic<time_point> contention_end = time_point::min();
};

/// The stored list of queues, with their shard counts and id counters. A queue has as many shards
/// as any handle has pushed to. Thread-safe.
class queue_directory {
 public:
  [[nodiscard]] std::shared_ptr<queue_hints> get_hints(const std::string& queue);

  /// Returns the partition key of each shard.
  [[nodiscard]] std::vector<std::string> read_partitions(const table_session& session,
                                                         const ports::queue_id& queue);

  /// Calls `visit` with the partition key of each shard, in parallel.
  void visit_shards(const table_session& session, const ports::queue_id& queue,
                    detail::function_ref<void(const table_session&, const std::string&)> visit);

  /// Returns the first of `count` new ids in one shard. They are `id_stride` apart, and greater
  /// than all earlier ids of that shard.
  [[nodiscard]] job_id reserve_ids(const table_session& session, const ports::queue_id& queue,
                                   std::size_t count);

 private:
  std::mutex mutex_;  // Guards `hints_`.
  std::map<std::string, std::shared_ptr<queue_hints>> hints_;
};

/// The shard count as of at most ten seconds ago, and at least `queue.shards`.
[[nodiscard]] int get_cached_shard_count(const table_session& session, const ports::queue_id& queue,
                                         queue_hints& hints);

/// Every queue that has had a push, in no particular order.
[[nodiscard]] std::vector<ports::queue_id> read_queue_list(const table_session& session);

}  // namespace trestle::dynamodb
