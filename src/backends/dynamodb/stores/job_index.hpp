#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backends/dynamodb/stores/keys.hpp"
#include "backends/dynamodb/stores/table_session.hpp"

// Strongly consistent reads of a shard's jobs, in the order of their index sort keys.
namespace trestle::dynamodb {

/// The attributes of a job that the index projects.
struct index_entry {
  explicit index_entry(json::value item);

  [[nodiscard]] bool is_stored_as(storage_state state) const {
    return sort_key.starts_with(static_cast<char>(state));
  }
  /// When its delay or lease ends.
  [[nodiscard]] service_time get_ready_time() const {
    return lease_until != 0 ? lease_until : due_at;
  }
  /// Reports a cancelled job as done.
  [[nodiscard]] job_state get_state(service_time now) const;

  std::string sort_key;
  job_id id;
  std::int32_t priority;
  int attempts;
  std::int64_t fence;
  /// Not zero while a delivery is current, even if this time has passed.
  service_time lease_until;
  service_time due_at;
  service_time finished_at;
  std::string key;
};

/// Parses a whole job item.
[[nodiscard]] job_record parse_job_record(json::value item, service_time now);

/// An inclusive range of index sort keys in one shard.
struct key_range {
  std::string partition;
  std::string first;
  std::string last;
};

[[nodiscard]] key_range make_state_range(std::string partition, storage_state first,
                                         storage_state last);

/// Returns fewer than `limit` entries only if the range has no more.
[[nodiscard]] std::vector<index_entry> read_first_entries(const table_session& session,
                                                          key_range range, std::size_t limit);
[[nodiscard]] std::optional<index_entry> read_last_entry(const table_session& session,
                                                         const key_range& range);

/// Calls `visit` with each page of `range` until it returns false. The reads are bulk work.
void visit_pages(const table_session& session, key_range range,
                 detail::function_ref<bool(std::vector<index_entry>& page)> visit);

}  // namespace trestle::dynamodb
