#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ports/call_context.hpp"
#include "trestle/job_info.hpp"

namespace trestle::ports {

struct queue_id {
  /// 1 to 255 opaque bytes.
  std::string name;
  /// Ignored by a store that needs no shards.
  int shards = 1;
};

/// The notification channel to which consumers of `queue` subscribe.
[[nodiscard]] inline std::string get_channel(const queue_id& queue) {
  return "queue:" + queue.name;
}

/// Already checked against every limit. All strings are opaque bytes.
struct new_job {
  std::string payload = {};
  std::int32_t priority = 0;
  /// The job is due after this delay, and not before `at`.
  std::chrono::microseconds delay = {};
  std::optional<std::chrono::sys_time<std::chrono::microseconds>> at = {};
  /// If not empty: held by one job at a time, until that is done, cancelled, dead or cleared.
  std::string key = {};
  std::string status = {};
};

/// One delivery of a job. It is current until the job is claimed again or changes state, even if
/// its lease has expired.
struct delivery {
  job_id id = 0;
  std::int64_t fence = 0;
  std::int32_t priority = 0;
  int attempt = 0;
  std::string key = {};
  /// Counts towards the size of a transaction that acknowledges it.
  std::size_t payload_size = 0;
  /// Any other data that the store needs to find the job.
  std::string locator = {};
};

/// A change to a leased job, refused unless `of` is its current delivery. Each kind but `extend`
/// ends the delivery and stores `of.attempt` as the attempts used, less one for `release`.
struct lease_change {
  enum class kind : std::uint8_t {
    extend,   ///< The lease ends `period` from now.
    ack,      ///< Done. Kept for `period`, or removed at once if that is zero.
    retry,    ///< Due again `period` from now, with `error` as its last error.
    release,  ///< Ready again at once, at its original position.
    bury,     ///< Dead, with `error` as its last error.
  };

  delivery of = {};
  kind action = kind::ack;
  std::chrono::microseconds period = {};
  std::string error = {};
};

/// The timeout of one attempt to apply `renewal`, which leaves the lease time for more attempts.
[[nodiscard]] inline std::chrono::milliseconds get_renewal_timeout(const lease_change& renewal) {
  using std::chrono::milliseconds;
  return std::max(std::chrono::floor<milliseconds>(renewal.period / 3), milliseconds{3000});
}

struct renewal_reply {
  /// Indexes of the renewals whose fence is stale, ascending.
  std::vector<std::size_t> refused = {};
  /// Indexes of the renewals that must be retried, ascending. All others were applied.
  std::vector<std::size_t> postponed = {};
  /// The error that postponed them, if there was one.
  std::string failure_message = {};
};

/// A store may end a claim with the job that takes the total payload size past this.
inline constexpr std::size_t max_claim_bytes = std::size_t{16} << 20;

/// Requests the first ready jobs: highest priority first, then in push order.
struct claim_request {
  /// With zero, nothing is claimed, and the reply only tells whether `next_due` is present.
  std::size_t limit = 1;
  std::chrono::microseconds lease = {};
  std::string_view consumer = {};
  /// The jobs go to one consumer, so a crash cannot be attributed to any one of them. The store
  /// then claims an abandoned job only alone, and stores the new attempt only if it claims one job.
  bool batch = false;
  /// Bounds preparatory work that grows with the backlog, such as moving due jobs to the ready
  /// state. After this time the store starts no further batch of it, and replies without an error.
  time_point soft_deadline = no_deadline;
};

struct claimed_job {
  /// With a new `fence`, and with `attempt` one more than the attempts stored before.
  job_record record = {};
  std::string locator = {};
  /// The lease of its previous delivery expired.
  bool abandoned = false;
};

struct claim_reply {
  /// Indexes of the changes that were refused, ascending.
  std::vector<std::size_t> refused = {};
  /// May be fewer than are ready, but is empty only if none could be claimed.
  std::vector<claimed_job> jobs = {};
  /// After a claim of no jobs: the time until a delay or a lease ends. Zero if a job appears to be
  /// ready now, and absent if the queue has no ready, delayed or leased job.
  std::optional<std::chrono::microseconds> next_due = {};
};

class job_store;

/// A step of a transaction, for the `committer`.
struct job_operation {
  /// The store that has the queue, only to be compared with the committer's.
  const job_store* store = nullptr;
  queue_id queue;
  /// A push whose key is held does nothing, and is not refused. A change is always an `ack`.
  std::variant<new_job, lease_change> change;
  /// For a push: the identity of the producer.
  std::string producer = {};
  /// If set, the committer calls it once the transaction has committed. It does not throw.
  std::function<void()> on_commit = {};
  /// If set, called instead when the transaction may have committed.
  std::function<void()> on_outcome_unknown = {};
  /// If set, called instead when an earlier commit with the same token has done the work.
  std::function<void()> on_replay = {};
};

/// Stores the jobs of every queue, and is the only source of their time. It never waits for a job
/// and never publishes a notification. Thread-safe. Failures throw `error` or `outcome_unknown`.
class job_store {
 public:
  struct properties {
    std::size_t max_payload = 0;
    /// The maximum `claim_request::limit`.
    std::size_t max_claim_count = 0;
    /// Notifications never leave the process, so waiters poll, backing off to the recheck interval.
    bool polled = false;
  };

  virtual ~job_store() = default;

  /// Makes no request.
  [[nodiscard]] virtual properties get_properties() const noexcept = 0;

  /// Adds any number of jobs, in order, and returns a result for each.
  virtual std::vector<push_result> push(const call_context& context, const queue_id& queue,
                                        std::string_view producer,
                                        std::span<const new_job> jobs) = 0;

  /// Applies `changes`, each to a different delivery and none an `extend`, then serves `claim`, if
  /// given. One call does both so that a store can use one commit. They need not be atomic, but an
  /// error after any change may have been applied is `outcome_unknown`.
  virtual claim_reply complete_and_claim(const call_context& context, const queue_id& queue,
                                         std::span<const lease_change> changes,
                                         const std::optional<claim_request>& claim) = 0;

  /// Applies `renewals`, which are all `extend` and not empty. None waits for another whose job is
  /// locked. Each request takes at most `get_renewal_timeout`.
  virtual renewal_reply renew_leases(const call_context& context, const queue_id& queue,
                                     std::span<const lease_change> renewals) = 0;

  /// The first ready jobs, in claim order. Like the next three functions, it never writes.
  [[nodiscard]] virtual std::vector<job_record> peek(const call_context& context,
                                                     const queue_id& queue, std::size_t limit) = 0;
  /// Dead jobs with ids above `after`, by ascending id.
  [[nodiscard]] virtual std::vector<job_record> list_dead_jobs(const call_context& context,
                                                               const queue_id& queue, job_id after,
                                                               std::size_t limit) = 0;
  /// A job in any state.
  [[nodiscard]] virtual std::optional<job_record> find_job(const call_context& context,
                                                           const queue_id& queue, job_id id) = 0;
  [[nodiscard]] virtual queue_stats get_stats(const call_context& context,
                                              const queue_id& queue) = 0;

  /// False if there is no such job.
  virtual bool set_status(const call_context& context, const queue_id& queue, job_id id,
                          std::string_view status) = 0;
  /// Cancels a ready, delayed or dead job, and keeps it for `retention`. False for any other job.
  virtual bool cancel(const call_context& context, const queue_id& queue, job_id id,
                      std::chrono::microseconds retention) = 0;

  // In the next three functions, `progress` may be empty.

  /// Makes the dead job `id`, or every dead job, ready with no attempts used, and returns how many.
  /// A job with a key takes that key again in the same commit; if another job holds the key, the
  /// job stays dead and is not counted.
  virtual std::int64_t redrive(const call_context& context, const queue_id& queue,
                               std::optional<job_id> id, const batch_observer& progress) = 0;
  /// Removes the jobs in every state, and returns how many this call removed.
  virtual std::int64_t clear(const call_context& context, const queue_id& queue,
                             const batch_observer& progress) = 0;
  /// Removes up to `limit` done or cancelled jobs, and returns how many this call removed: those
  /// finished at least `age` ago or, without `age`, those whose retention has ended. Unless `limit`
  /// is the maximum, the count may include jobs that a concurrent call removed.
  virtual std::int64_t prune(const call_context& context, const queue_id& queue,
                             std::optional<std::chrono::microseconds> age, std::size_t limit,
                             const batch_observer& progress) = 0;

  /// Every queue that holds a job in any state, in bytewise order of name. May include empty ones.
  [[nodiscard]] virtual std::vector<queue_id> list_queues(const call_context& context) = 0;
  /// The definition of the store's tables, for applying by hand.
  [[nodiscard]] virtual std::string get_ddl() = 0;
};

/// A transaction that the application has open on its own connection.
class external_transaction {
 public:
  virtual ~external_transaction() = default;

  /// Like `store.push`, but neither commits nor rolls back. Throws `error` unless `store` is in the
  /// connection's database.
  virtual std::vector<push_result> push(const call_context& context, job_store& store,
                                        const queue_id& queue, std::string_view producer,
                                        std::span<const new_job> jobs) = 0;
};

}  // namespace trestle::ports
