#include "backends/dynamodb/stores/claim.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <functional>
#include <optional>
#include <random>
#include <ranges>
#include <tuple>

#include "backends/dynamodb/stores/job_writes.hpp"
#include "backends/dynamodb/stores/shard_writes.hpp"
#include "core/transient.hpp"
#include "trestle/error.hpp"

namespace trestle::dynamodb {
namespace {

using namespace std::chrono_literals;

/// How long a consumer avoids the head of the queue after losing a claim to another.
constexpr auto contention_period = 1s;

/// So many due jobs are claimed without first being moved to the ready state.
constexpr std::size_t max_unpromoted_count = 8;
constexpr std::size_t promotion_batch_size = 200;

key_range make_claimable_range(const table_session& session, const std::string& partition) {
  return {partition, make_timed_sort_key(session.get_time(), 0),
          get_upper_bound(storage_state::ready)};
}

std::size_t count_timed_entries(const std::vector<index_entry>& entries) {
  return static_cast<std::size_t>(std::ranges::count_if(
      entries, [](const index_entry& job) { return job.is_stored_as(storage_state::timed); }));
}

void truncate_entries(std::vector<index_entry>& entries, std::size_t size) {
  const auto kept_count = static_cast<std::ptrdiff_t>(std::min(size, entries.size()));
  entries.erase(entries.begin() + kept_count, entries.end());
}

/// Sorts `entries` in claim order and keeps the first `limit`. A job that moved between two pages
/// was read twice.
void keep_first_entries(std::vector<index_entry>& entries, std::size_t limit) {
  std::ranges::sort(entries, precedes_in_claim_order);
  entries.erase(std::ranges::unique(entries, {}, &index_entry::id).begin(), entries.end());
  truncate_entries(entries, limit);
}

/// The start of a shard's claimable range: due jobs, then ready ones.
struct shard_head {
  shard_head(const table_session& session, const key_range& range, std::size_t limit,
             std::size_t max_due_count)
      : entries{read_first_entries(session, range, limit + max_due_count)},
        due_count{count_timed_entries(entries)},
        is_complete{due_count <= max_due_count || entries.size() < limit + max_due_count} {}

  std::vector<index_entry> entries;
  std::size_t due_count;
  /// Whether `entries` includes the first `limit` jobs in claim order.
  bool is_complete;
};

struct next_job {
  /// Absent if there is no ready, delayed or leased job.
  std::optional<std::chrono::microseconds> delay;
  const std::string* partition = nullptr;
};

/// Reads one entry of each shard. Of shards with equal delays, it returns the first.
next_job find_next_job(const table_session& session, const std::vector<std::string>& partitions) {
  std::vector<next_job> candidates(partitions.size());
  session.run_parallel(partitions.size(), [&](const table_session& task, std::size_t index) {
    const auto entry = read_last_entry(
        task, make_state_range(partitions[index], storage_state::timed, storage_state::ready));
    if (!entry) return;
    const service_time delay =
        entry->is_stored_as(storage_state::ready) ? 0 : entry->get_ready_time() - task.get_time();
    candidates[index] = {std::max(std::chrono::microseconds{delay}, 0us), &partitions[index]};
  });
  std::erase_if(candidates, [](const next_job& candidate) { return !candidate.delay; });
  return candidates.empty() ? next_job{} : std::ranges::min(candidates, {}, &next_job::delay);
}

/// The state of one `claim_jobs` call, over all its rounds.
struct claim_progress {
  bool has_response = false;
  /// The soft deadline has passed, and another round would repeat work: a promotion or a lost
  /// claim.
  bool has_timed_out = false;
};

/// One attempt to claim jobs from one shard.
class shard_claim {
 public:
  shard_claim(const table_session& session, const std::string& partition, queue_hints& hints,
              const ports::claim_request& request, claim_progress& progress)
      : session_{session},
        partition_{partition},
        hints_{hints},
        request_{request},
        progress_{progress} {}

  /// Returns no jobs if the shard has none ready, other consumers claimed all that were tried, or
  /// the soft deadline passed before the first jobs in claim order were known.
  std::vector<ports::claimed_job> claim_selected_jobs() {
    const std::vector<index_entry> selected = select_jobs();
    const bool counts_attempt = !request_.batch || selected.size() == 1;
    std::vector<ports::claimed_job> claimed(selected.size());
    std::exception_ptr exception;
    try {
      session_.run_parallel(selected.size(), [&](const table_session& task, std::size_t index) {
        claimed[index] = try_claim_job(task, selected[index], counts_attempt);
      });
    } catch (const error&) {
      exception = std::current_exception();
    }
    std::erase_if(claimed, [](const ports::claimed_job& job) { return job.record.id == 0; });
    // Claimed jobs must not wait for their leases to expire because another request failed.
    if (exception && claimed.empty()) std::rethrow_exception(exception);
    if (!selected.empty()) progress_.has_timed_out = steady_clock::now() >= request_.soft_deadline;
    return claimed;
  }

 private:
  /// Moves due jobs to the ready state until the first `limit` jobs are known. The first batch is
  /// small, and ignores the soft deadline so that every call makes progress.
  std::vector<index_entry> read_ready_entries(std::size_t limit) {
    const key_range range = make_claimable_range(session_, partition_);
    shard_head head{session_, range, limit, max_unpromoted_count};
    progress_.has_response = true;
    for (time_point deadline = no_deadline; !head.is_complete; deadline = request_.soft_deadline) {
      session_.run_parallel(head.due_count, [&](const table_session& task, std::size_t index) {
        if (steady_clock::now() >= deadline) return;
        apply_write(task, make_promotion_write(partition_, head.entries[index]));
      });
      progress_.has_timed_out = steady_clock::now() >= deadline;
      if (progress_.has_timed_out) return {};
      head = {session_, range, limit, promotion_batch_size};
    }
    keep_first_entries(head.entries, limit);
    return std::move(head.entries);
  }

  /// The first jobs or, under contention, random jobs near the head that still respect priority.
  std::vector<index_entry> select_jobs() {
    const bool is_contended = steady_clock::now() < hints_.contention_end.load();
    std::vector<index_entry> jobs =
        read_ready_entries(is_contended ? 12 * request_.limit + 20 : request_.limit);
    if (jobs.size() > request_.limit) {
      thread_local std::minstd_rand generator{std::random_device{}()};
      std::ranges::shuffle(jobs, generator);
      std::ranges::sort(jobs, std::greater{}, &index_entry::priority);
      truncate_entries(jobs, request_.limit);
      std::ranges::sort(jobs, precedes_in_claim_order);
    }
    const auto abandoned =
        std::ranges::find_if(jobs, [](const index_entry& job) { return job.lease_until != 0; });
    if (request_.batch && abandoned != jobs.end()) {
      jobs.erase(std::max(abandoned, jobs.begin() + 1), jobs.end());
    }
    return jobs;
  }

  /// The id of the result is zero if the job has changed since `entry` was read.
  ports::claimed_job try_claim_job(const table_session& session, const index_entry& entry,
                                   bool counts_attempt) {
    const service_time now = session.get_time();
    const write_result result =
        apply_write(session, make_claim_write(partition_, entry, request_, counts_attempt, now));
    if (!result.is_applied) {
      const auto item = result.response.root().find("Item");
      if (item && read_integer(*item, "fence") > entry.fence) {
        hints_.contention_end = make_deadline(contention_period);
      }
      return {};
    }
    ports::claimed_job job{.record = parse_job_record(result.response.root()["Attributes"], now),
                           .abandoned = entry.lease_until != 0};
    job.record.state = job_state::leased;
    job.record.attempt = entry.attempts + 1;
    return job;
  }

  const table_session& session_;
  const std::string& partition_;
  queue_hints& hints_;
  const ports::claim_request& request_;
  claim_progress& progress_;
};

}  // namespace

bool precedes_in_claim_order(const index_entry& left, const index_entry& right) {
  return std::tie(right.priority, left.id) < std::tie(left.priority, right.id);
}

std::vector<index_entry> peek_ready_entries(const table_session& session,
                                            const std::string& partition, std::size_t limit) {
  key_range range = make_claimable_range(session, partition);
  shard_head head{session, range, limit, max_unpromoted_count};
  if (!head.is_complete) {
    range.first = get_successor(head.entries.back().sort_key);
    std::size_t ready_count = head.entries.size() - head.due_count;
    visit_pages(session, range, [&](std::vector<index_entry>& page) {
      ready_count += page.size() - count_timed_entries(page);
      head.entries.append_range(std::views::as_rvalue(page));
      keep_first_entries(head.entries, limit);
      return ready_count < limit;
    });
  }
  keep_first_entries(head.entries, limit);
  return std::move(head.entries);
}

ports::claim_reply claim_jobs(const table_session& session, queue_directory& directory,
                              const ports::queue_id& queue, const ports::claim_request& request) {
  constexpr int max_round_count = 8;
  if (request.limit == 0) {
    return {.next_due = find_next_job(session, directory.read_partitions(session, queue)).delay};
  }
  const auto hints = directory.get_hints(queue.name);
  const auto shard_count = static_cast<std::size_t>(get_cached_shard_count(session, queue, *hints));
  std::vector<std::string> partitions;
  for (std::size_t sequence = hints->claim_sequence++; partitions.size() < shard_count;
       ++sequence) {
    partitions.push_back(
        make_shard_partition(queue.name, static_cast<int>(sequence % shard_count)));
  }
  claim_progress progress;
  try {
    for (int round = 0; round < max_round_count && !progress.has_timed_out; ++round) {
      // A busy queue skips the poll, and an idle one costs nothing but the poll.
      const bool polls = round > 0 || hints->is_idle;
      const next_job next =
          polls ? find_next_job(session, partitions) : next_job{0us, &partitions.front()};
      progress.has_response = polls;
      hints->is_idle = next.delay != 0us;
      if (next.delay != 0us) return {.next_due = next.delay};
      auto jobs =
          shard_claim{session, *next.partition, *hints, request, progress}.claim_selected_jobs();
      if (!jobs.empty()) return {.jobs = std::move(jobs)};
    }
  } catch (const error& exception) {
    // A service that has responded is slow and not unavailable, so a timed take returns no job.
    const bool is_timed = request.soft_deadline != no_deadline;
    if (!is_timed || !progress.has_response || !is_transient(exception) ||
        !session.get_context().is_cancelled()) {
      throw;
    }
  }
  return {.next_due = 0us};
}

}  // namespace trestle::dynamodb
