#include "backends/dynamodb/stores/shard_writes.hpp"

#include <array>
#include <vector>

#include "core/fail.hpp"
#include "protocol/batch_requests.hpp"
#include "protocol/error_codes.hpp"
#include "runtime/retry_on_conflict.hpp"

namespace trestle::dynamodb {

write_result apply_write(const table_session& session, const item_write& write) {
  using protocol::error_code;
  write_result result;
  retry_on_conflict(session.get_context(), session.get_table_name(), [&](bool /*after_backoff*/) {
    const ports::item_reply reply = session.send_write(write);
    const error_code code = protocol::get_error_code(reply);
    if (code == error_code::transaction_conflict) return false;
    if (code == error_code::item_collection_size_limit_exceeded) {
      reclaim_shard_space(session, write.get_key().partition);
      return false;
    }
    result.is_applied = code != error_code::conditional_check_failed;
    result.response = result.is_applied ? session.parse_reply(reply) : json::document{reply.body};
    return true;
  });
  return result;
}

void delete_finished_jobs(const table_session& session, const std::string& partition,
                          std::span<const index_entry> jobs) {
  std::vector<protocol::batch_entry> entries;
  entries.reserve(jobs.size());
  for (const index_entry& job : jobs) {
    const item_key key = make_job_key_in_shard(partition, job.id);
    entries.push_back({json::encode(json::object("DeleteRequest", json::object("Key", key)))});
  }
  protocol::batch_scheduler scheduler = session.make_scheduler();
  protocol::write_batch_entries(scheduler, session.make_client(),
                                std::array<std::string, 2>{"pk", "sk"}, entries);
}

void reclaim_shard_space(const table_session& session, const std::string& partition) {
  constexpr std::size_t job_count = 200;
  const auto jobs = read_first_entries(
      session, make_state_range(partition, storage_state::finished, storage_state::finished),
      job_count);
  if (jobs.empty()) {
    fail(errc::storage,
         "the shard {} holds 10 GB of unfinished jobs, which is DynamoDB's limit: cancel or clear "
         "some, and give the queue more shards",
         quote_excerpt(partition));
  }
  delete_finished_jobs(session, partition, jobs);
}

}  // namespace trestle::dynamodb
