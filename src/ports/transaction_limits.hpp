#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "ports/job_store.hpp"

// DynamoDB's limits, which hold for a transaction on every backend.
namespace trestle::ports {

/// The largest payload that leaves room in an item for all else that a job can have.
inline constexpr std::size_t max_item_payload = std::size_t{384} << 10;

/// The maximum size in bytes of a status, and of a last error.
inline constexpr std::size_t max_job_text_size = 4096;

/// What a transaction's steps take up, at most.
struct transaction_size {
  static constexpr std::size_t max_items = 100;
  static constexpr std::size_t max_bytes = std::size_t{4} << 20;

  std::size_t items = 0;
  std::size_t bytes = 0;

  /// A job is one item, and its de-duplication key another. Item keys are escaped to thrice the
  /// size.
  void add_job(const queue_id& queue, std::string_view key, std::size_t content) {
    constexpr std::size_t attributes = 512;
    items += key.empty() ? 1 : 2;
    bytes += content + attributes + 6 * queue.name.size() + 4 * key.size();
  }
  void add_push(const queue_id& queue, const new_job& job) {
    add_job(queue, job.key, job.payload.size() + job.status.size());
  }
  /// An ack counts the whole job. Anyone may change its status meanwhile, so that and its last
  /// error count in full.
  void add_ack(const queue_id& queue, const delivery& job) {
    add_job(queue, job.key, std::min(job.payload_size, max_item_payload) + 2 * max_job_text_size);
  }

  [[nodiscard]] bool fits() const { return items <= max_items && bytes <= max_bytes; }
};

}  // namespace trestle::ports
