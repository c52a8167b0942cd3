#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "json/writer.hpp"
#include "trestle/job_info.hpp"

// The primary key of each item, and the index sort key (`place`) of each job. These are the stored
// format in docs/dynamodb-queues.md.
namespace trestle::dynamodb {

/// Microseconds since 1970, on the service's clock.
using service_time = std::int64_t;

/// A job's id is its sequence number in its shard times this, plus the shard index.
inline constexpr job_id id_stride = 1000;

inline constexpr std::string_view directory_partition = "queues";
inline constexpr std::string_view job_index_name = "by_place";

struct item_key {
  std::string partition;
  std::string sort;

  /// Writes the members `pk` and `sk`.
  void write_members(json::writer& out) const;
  /// Writes an object with those members.
  void operator()(json::writer& out) const;
};

[[nodiscard]] item_key make_format_key();
[[nodiscard]] item_key make_directory_key(std::string_view queue);
[[nodiscard]] std::string make_shard_partition(std::string_view queue, int shard_index);
[[nodiscard]] item_key make_counter_key(std::string_view queue, int shard_index);
[[nodiscard]] item_key make_job_key(std::string_view queue, job_id id);
[[nodiscard]] item_key make_job_key_in_shard(std::string partition, job_id id);
[[nodiscard]] item_key make_deduplication_key(std::string_view queue, std::string_view key);
[[nodiscard]] item_key make_waiter_list_key(std::string_view condition);

/// The first character of an index sort key.
enum class storage_state : char {
  /// Delayed and leased jobs, latest time first. Those that are due are therefore adjacent to the
  /// ready ones, and one query reads both.
  timed = 'a',
  ready = 'b',
  dead = 'c',
  finished = 'd',
};

/// Bounds on the index sort keys of one state.
[[nodiscard]] std::string get_lower_bound(storage_state state);
[[nodiscard]] std::string get_upper_bound(storage_state state);

[[nodiscard]] std::string make_timed_sort_key(service_time time, job_id id);
[[nodiscard]] std::string make_ready_sort_key(std::int32_t priority, job_id id);
[[nodiscard]] std::string make_dead_sort_key(job_id id);
[[nodiscard]] std::string make_finished_sort_key(service_time expiry_time, job_id id);

/// A lower bound that excludes `sort_key` and includes every greater index sort key.
[[nodiscard]] std::string get_successor(std::string sort_key);

}  // namespace trestle::dynamodb
